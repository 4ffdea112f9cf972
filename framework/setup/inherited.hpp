// Plans and fields that a child of fork() has inherited, and that need the parent's CUDA or MPI. The child
// must neither use nor destroy them: that could hang it, or tell the parent's peers that the parent has left.
#pragma once

#include "comm/bootstrap/mpi_status.hpp"
#include "framework/setup/plan_resources.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {

inline bool has_gpu_parts(const PlanResources& resources) {
  return !resources.parts.empty() && resources.parts.front()->device().kind == Device::Kind::cuda;
}

inline bool is_inherited(const PlanResources& resources) {
  return (has_gpu_parts(resources) && is_cuda_inherited()) ||
         (resources.communicator.size() > 1 && is_mpi_inherited());
}

/// The error names the fork.
inline void require_not_inherited(const PlanResources& resources) {
  if (has_gpu_parts(resources)) require_uninherited_cuda();
  if (resources.communicator.size() > 1) require_uninherited_mpi();
}

}  // namespace hyfft
