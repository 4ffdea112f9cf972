// The ranks and parts of one plan, which its fields share and may keep alive.
#pragma once

#include "comm/bootstrap/communicator.hpp"
#include "comm/bootstrap/mpi_status.hpp"
#include "kernels/device/devices.hpp"
#include "kernels/device/part.hpp"

namespace hyfft {

struct PlanResources {
  Communicator communicator;
  Parts parts{};
};

/// A rank's parts are all of one kind.
inline bool has_gpus(const Parts& parts) {
  return !parts.empty() && parts.front()->device().kind == Device::Kind::cuda;
}

/// Whether this is a child of fork(), and the resources need the parent's CUDA or MPI. The child must neither
/// use nor destroy them: that could hang it, or tell the parent's peers that the parent has left.
inline bool is_inherited(const PlanResources& resources) {
  return (has_gpus(resources.parts) && is_cuda_inherited()) ||
         (resources.communicator.size() > 1 && is_mpi_inherited());
}

/// Throws an error that names the fork if they are inherited.
inline void require_not_inherited(const PlanResources& resources) {
  if (has_gpus(resources.parts)) require_uninherited_cuda();
  if (resources.communicator.size() > 1) require_uninherited_mpi();
}

}  // namespace hyfft
