// From the shape of a tile to all that its kernel needs: radices, threads, shared memory and twiddles.
#pragma once

#include <array>
#include <complex>
#include <vector>

#include "kernels/fft/recipe.hpp"
#include "kernels/shape.hpp"

namespace hyfft::fft {

struct TileShape {
  Kind kind = complex_to_complex;
  int real_bytes = 4;
  /// In complex numbers, or pairs of reals.
  std::array<Loop, max_spans> spans{};
  int lane_span = none;
  /// Over the tiles, the fastest first. The first runs over single lanes if there are lanes, or over the
  /// other factor if `is_split`.
  Nest loops{};
  bool is_split = false;
};

/// Of a multiprocessor's shared memory, for each block.
constexpr int reserved_shared_bytes = 1024;

struct Pass {
  Recipe recipe{};
  Arguments arguments{};  ///< all but the pointers
  std::vector<std::complex<double>> twiddles{};

  [[nodiscard]] Index blocks() const {
    return Index{arguments.loop_extents[0]} * arguments.loop_extents[1] * arguments.loop_extents[2];
  }
  [[nodiscard]] int shared_bytes() const { return recipe.shared_elements * 2 * recipe.real_bytes; }
};

/// Whether a length has no prime factor above 13.
bool is_smooth(Index length);

/// How many steps a span of that length takes.
int count_steps(Index length, int real_bytes);

/// `shared_bytes` is what a multiprocessor has.
Pass make_pass(const TileShape& tile, int sign, Index shared_bytes);

}  // namespace hyfft::fft
