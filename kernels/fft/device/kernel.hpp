// Writes the kernel of one launch of hyfft's own FFT: a pass, or two fused passes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/fft/device/design.hpp"
#include "kernels/fft/device/parameters.hpp"
#include "kernels/ptx/function.hpp"

namespace hyfft::fft {

/// The first of two fused passes hands planes to the second through a ring buffer that stays in the L2 cache.
/// Blocks take the first pass's tiles of one plane, then the second's of the plane `lag` before it, and so
/// on.
struct Ring {
  Index planes = 0;
  Index slots = 0;
  Index slot_bytes = 0;
  Index lag = 0;

  /// For each plane, how many tiles have stored it in the ring and how many have loaded it; then the number
  /// of blocks that have started. All must be zero at the launch.
  [[nodiscard]] Index count_bytes() const {
    return planes == 0 ? 0 : (2 * planes + 1) * Index{sizeof(std::uint32_t)};
  }
};

struct KernelCode {
  std::string source{};  ///< CUDA, for NVRTC
  ptx::Bounds bounds{};
  Index blocks = 0;
  Index shared_bytes = 0;
  std::vector<std::byte> tables{};
  std::optional<TensorShape> tensor{};
};

/// `resident_blocks` run on the GPU at once.
KernelCode write_kernel(std::span<const Pass> passes, const Ring& ring, Index resident_blocks,
                        const ptx::Target& gpu);

}  // namespace hyfft::fft
