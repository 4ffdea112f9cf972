// A block is a box of the grid, with a fourth dimension for the fields of a batch.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <hyfft/types.hpp>

namespace hyfft {

/// Dimensions 0 to 2 are the grid's axes, and dimension 3 counts the fields of a batch.
constexpr int dimensions = 4;
constexpr int grid_axes = 3;
constexpr int batch_axis = grid_axes;

using Coordinates = std::array<Index, dimensions>;
using Axes = std::bitset<dimensions>;

/// The dimensions of an array, from the slowest to the fastest.
using Order = std::array<int, dimensions>;
constexpr Order c_order{3, 0, 1, 2};

/// The axis order of an array that is transformed along `axes`. One call of cuFFT or FFTW has a single batch
/// stride, so the axes that it does not transform must be adjacent. Axis 2 stays the fastest, which keeps the
/// contiguous runs to peers long.
inline Order order_for(Axes axes) {
  if (axes[2] || axes.none()) return axes[0] && !axes[1] ? Order{3, 1, 0, 2} : c_order;
  if (axes[0] && axes[1]) return {0, 1, 3, 2};
  return axes[0] ? Order{0, 3, 1, 2} : Order{1, 3, 0, 2};
}

/// The bounds are half-open. A default block is empty.
struct Block {
  Coordinates lower{};
  Coordinates upper{};

  [[nodiscard]] Index extent(int axis) const { return upper[axis] - lower[axis]; }
  [[nodiscard]] Index volume() const {
    Index product = 1;
    for (int axis = 0; axis < dimensions; ++axis) product *= extent(axis);
    return product;
  }
  [[nodiscard]] bool empty() const { return volume() == 0; }

  friend bool operator==(const Block& a, const Block& b) { return a.lower == b.lower && a.upper == b.upper; }
};

inline Block intersect(const Block& a, const Block& b) {
  Block both;
  for (int axis = 0; axis < dimensions; ++axis) {
    both.lower[axis] = std::max(a.lower[axis], b.lower[axis]);
    both.upper[axis] = std::min(a.upper[axis], b.upper[axis]);
    if (both.extent(axis) <= 0) return {};
  }
  return both;
}

inline bool contains(const Block& outer, const Block& inner) { return intersect(outer, inner) == inner; }

inline Coordinates dense_strides(const Block& block, const Order& order) {
  Coordinates strides{};
  Index stride = 1;
  // NOLINTNEXTLINE(modernize-loop-convert): .cu files include this, and are C++17
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[*axis] = stride;
    stride *= std::max<Index>(block.extent(*axis), 1);
  }
  return strides;
}

/// Whether the elements of a block follow each other, in that order, with no gaps.
inline bool is_dense(const Block& block, const Coordinates& strides, const Order& order) {
  const Coordinates dense = dense_strides(block, order);
  for (int axis = 0; axis < dimensions; ++axis) {
    if (block.extent(axis) > 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

/// The distance in elements from the lower corner of `block` to a point in it.
inline Index offset_of(const Coordinates& point, const Block& block, const Coordinates& strides) {
  Index offset = 0;
  for (int axis = 0; axis < dimensions; ++axis) offset += (point[axis] - block.lower[axis]) * strides[axis];
  return offset;
}

/// The strides of a real array that is transformed in place, along contiguous rows, into a complex one.
inline Coordinates padded_strides(Coordinates complex_strides, int row_axis) {
  for (Index& stride : complex_strides) stride *= 2;
  complex_strides[row_axis] = 1;
  return complex_strides;
}

}  // namespace hyfft
