// Finds the parts of a plan that share a GPU. Those of one process run on it side by side, and so do those of
// several under MPS. Without MPS, processes take turns on it.
#pragma once

#include "comm/topology/ipc_groups.hpp"

namespace hyfft {

struct GpuSharing {
  int concurrent_parts = 1;     ///< the most that run side by side on one of this rank's GPUs
  bool is_time_sliced = false;  ///< some ranks of this rank's IPC group take turns on a GPU
  bool is_under_mps = false;    ///< some of them run side by side on one
};

/// Collective.
GpuSharing find_gpu_sharing(const Communicator& communicator, const IpcGroups& ipc_groups,
                            const Parts& parts);

}  // namespace hyfft
