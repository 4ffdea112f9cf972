// A block-wide reduction of PME's energy and virial sums by warp shuffles, in a fixed order.
#pragma once

#include "kernels/fft/device/butterfly.hpp"
#include "kernels/math/pme_line.hpp"

namespace hyfft::fft {

template <int Threads>
class BlockSums {
 public:
  /// All threads call it. In each round a lane hands half of its values to another, which takes 9 shuffles in
  /// place of 35.
  static HYFFT_INLINE void add(const pme::Moments& moments) {
    const unsigned lane = threadIdx.x % warp;
    double values[slots] = {};
    HYFFT_UNROLL
    for (int i = 0; i < pme::moment_count; ++i) values[i] = moments.values[i];
    HYFFT_UNROLL
    for (int kept = slots / 2; kept > 0; kept /= 2) {
      const bool keeps_upper = (lane & kept * lanes_per_slot) != 0;
      HYFFT_UNROLL
      for (int i = 0; i < kept; ++i) {
        values[i] = (keeps_upper ? values[i + kept] : values[i]) +
                    __shfl_xor_sync(~0U, keeps_upper ? values[i] : values[i + kept], kept * lanes_per_slot);
      }
    }
    HYFFT_UNROLL
    for (int distance = lanes_per_slot / 2; distance > 0; distance /= 2)
      values[0] += __shfl_xor_sync(~0U, values[0], distance);
    if (lane % lanes_per_slot == 0) of_warps()[threadIdx.x / lanes_per_slot] = values[0];
  }

  /// Adds up the warps' sums. A barrier must separate it from `add`.
  static HYFFT_INLINE void store(pme::Moments& of_block) {
    if (threadIdx.x >= pme::moment_count) return;
    double sum = 0;
    HYFFT_UNROLL
    for (int i = 0; i < Threads / warp; ++i) sum += of_warps()[i * slots + threadIdx.x];
    of_block.values[threadIdx.x] = sum;
  }

 private:
  static constexpr int warp = 32;
  static constexpr int slots = 8;
  static constexpr int lanes_per_slot = warp / slots;

  static HYFFT_INLINE double* of_warps() {
    __shared__ double values[Threads / lanes_per_slot];
    return values;
  }
};

}  // namespace hyfft::fft
