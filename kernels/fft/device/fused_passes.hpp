// Two fused passes as a producer and a consumer of planes in a ring buffer: which tile each block takes, and
// which counter it waits for.
#pragma once

#include "kernels/fft/device/parameters.hpp"

namespace hyfft::fft {

/// The atomic counter from which each block takes its block index when it starts.
inline unsigned* block_counter_of(const FusedPasses& fused) { return fused.counts + 2 * fused.planes; }

/// A block waits only for blocks with lower block indices. Those have started, and so are running or done, in
/// whatever order the GPU starts blocks.
struct BlockWork {
  int pass = none;
  unsigned tile = 0;
  Shifts shifts{};
  const unsigned* awaited = nullptr;  ///< null, or a count that must reach `goal` before the ring is touched
  unsigned goal = 0;
  unsigned* count = nullptr;  ///< to be raised once the block is done with the ring
};

inline BlockWork block_work_of(const FusedPasses& fused, unsigned block_index) {
  const auto [period, place] = fused.period.divide(block_index);
  const bool fills = place < fused.tiles[0];
  const unsigned plane = fills ? period : period - fused.lag;
  if (plane >= fused.planes) return {};

  const unsigned slot = fused.slots.divide(plane).remainder;
  const long long shift = -fused.slot_bytes * (plane - slot);
  unsigned* filled = fused.counts + plane;
  unsigned* drained = filled + fused.planes;
  BlockWork block_work;
  if (fills) {
    block_work = {0, plane * fused.tiles[0] + place, {0, shift}};
    // Wait until the plane that had this slot before has been read.
    block_work.awaited = plane == slot ? nullptr : drained - fused.slots.value;
    block_work.goal = fused.tiles[1];
    block_work.count = filled;
  } else {
    block_work = {1, plane * fused.tiles[1] + place - fused.tiles[0], {shift, 0}};
    block_work.awaited = filled;
    block_work.goal = fused.tiles[0];
    block_work.count = drained;
  }
  return block_work;
}

}  // namespace hyfft::fft
