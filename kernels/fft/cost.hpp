// How large tiles should be, and what a pass costs, in copies of its data. Fitted on Hopper.
#pragma once

#include "kernels/shape.hpp"

namespace hyfft::fft {

struct Costs {
  int real_bytes = 4;
  bool is_real = false;
  Index elements = 0;      ///< complex numbers in the whole transform
  Index shared_bytes = 0;  ///< of a multiprocessor

  /// How many tiles of that size, along the contiguous axis, go in one.
  [[nodiscard]] Index row_lanes(Index tile) const;
  /// How many neighbouring columns, each along one axis or two, go in a tile.
  [[nodiscard]] Index column_lanes(Index first, Index second) const;

  /// Infinite where the tile is too large.
  [[nodiscard]] double of_rows(Index row, Index factor) const;
  /// `run` is how many columns lie side by side.
  [[nodiscard]] double of_columns(Index run, Index first, Index second) const;
};

}  // namespace hyfft::fft
