// Cuts pieces of any shapes into a rectilinear grid of subarrays, so that a kernel finds a point's address
// with one table look-up for each axis.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernels/device/step.hpp"
#include "kernels/fft/device/parameters.hpp"

namespace hyfft::fft {

/// The grid's axes, the contiguous one first.
using AxisOrder = std::array<int, max_spans>;

struct SubarrayGrid {
  struct Entry {
    std::size_t piece = 0;
    Index origin = 0;  ///< in bytes from the piece's address
    Subarray subarray{};
  };

  int cut_axes = 0;
  std::vector<Entry> list{};
  std::array<std::vector<unsigned char>, max_spans>
      tables{};  ///< a point's entries add up to its subarray's number
};

/// Nothing if there would be too many subarrays, or a piece's strides do not suit a kernel.
std::optional<SubarrayGrid> cut_into_subarrays(const Pieces& pieces, const AxisOrder& axes);

}  // namespace hyfft::fft
