// The one parameter of a kernel of hyfft's own FFT. Extents and strides are constants in its code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/fft/device/pass_problem.hpp"
#include "kernels/math/pme_line.hpp"

namespace hyfft::fft {

inline constexpr int max_subarrays = 64;  ///< of one array

/// A tensor that the Tensor Memory Accelerator copies boxes of. Its first dimension is contiguous.
struct TensorShape {
  static constexpr Index alignment = 16;  ///< of its address and its strides

  Index word_bytes = 0;
  std::vector<Index> extents{};
  std::vector<Index> strides{};  ///< in bytes, of all dimensions but the first
  std::vector<Index> box{};
};

struct Parameters {
  /// The driver's description of the source as a `TensorShape`.
  alignas(64) std::array<std::byte, 128> tensor_map{};
  std::uint32_t has_tensor_map = 0;  ///< not if the source is misaligned

  std::uint32_t four_step_first = 0;  ///< see `FourStepTwiddle`
  double scale_in_double = 1;
  float scale_in_single = 1;

  std::array<std::byte*, roles> arrays{};    ///< those that are whole
  std::array<const std::byte*, 2> tables{};  ///< twice the same: see `ptx::Tables::alias`

  const void* lattice = nullptr;  ///< a `pme::Lattice` of the kernel's precision
  pme::Moments* moments_of_blocks = nullptr;

  std::byte* ring = nullptr;  ///< see `Ring`
  std::uint32_t* counts = nullptr;

  /// Of the source's subarrays, and then of the target's. A kernel's parameter ends with the last that it
  /// has.
  std::array<std::byte*, 2 * max_subarrays> origins{};
};

}  // namespace hyfft::fft
