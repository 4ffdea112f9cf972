// Counts what a launch of hyfft's own FFT does: its instructions, its memory requests and its occupancy.
#pragma once

#include <span>

#include "kernels/fft/device/design.hpp"
#include "kernels/fft/plan/gpu_limits.hpp"

namespace hyfft::fft {

/// An instruction or an access in double precision counts twice.
struct Work {
  // Of the warps of the busiest multiprocessor.
  double instructions = 0;
  double phases = 0;
  double shared_accesses = 0;
  double twiddle_loads = 0;
  double crossing_stores = 0;

  // Of one block.
  double thread_instructions = 0;
  double crossings = 0;
  double table_waits = 0;  ///< phases that load factors from global memory
  double idle_share = 0;   ///< of its threads, in the mean over its phases

  // Of the whole GPU, in millions. There is a request for each cache line that a warp touches.
  double loaded_bytes = 0;
  double stored_bytes = 0;
  double load_requests = 0;
  double store_requests = 0;
  double partial_stores = 0;  ///< of sectors
  double memory_bytes = 0;    ///< those that do not go through a ring
  double scattered_runs = 0;  ///< of those bytes, in tiles that are not whole rows
  double far_runs = 0;        ///< the same, weighted by how many pages a tile spans
  double remote_requests = 0;

  double blocks = 0;
  double waves = 0;            ///< of blocks
  double resident_blocks = 0;  ///< on a multiprocessor, in the mean
  double imbalance = 1;        ///< how much longer the busiest multiprocessor works than the mean
  double free_l1 = 0;          ///< the share of the L1 cache that shared memory leaves
};

/// For a launch of one pass or of two fused passes.
Work count_work(std::span<const Pass> passes, const GpuLimits& gpu_limits);

/// Of a pruned spectrum, as far as this pass prunes it.
double share_of_modes_kept(const PassProblem& problem);
/// Of a padded field, as far as this pass pads it.
double share_in_support(const PassProblem& problem);

}  // namespace hyfft::fft
