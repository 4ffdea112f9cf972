// What the choice of kernels knows of a GPU.
#pragma once

#include "kernels/ptx/function.hpp"

namespace hyfft::fft {

/// The defaults are an H100's.
struct GpuLimits {
  int multiprocessors = 132;
  Index shared_bytes = 228 * 1024;  ///< of one multiprocessor
  int threads = 2048;               ///< of one multiprocessor
  Index cache_bytes = 50 << 20;     ///< L2
  int cluster_blocks = 16;          ///< the most that a tile may span
  bool has_tensor_copies = true;
  ptx::Target target{};
  int radix = 64;  ///< the largest complex one, except for larger primes and in Bluestein's algorithm
};

}  // namespace hyfft::fft
