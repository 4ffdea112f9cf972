// The planner's geometry: boxes with room for more than the grid's three axes.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <hyfft/types.hpp>
#include <string>

namespace hyfft::planner {

/// Dimensions 0 to 2 are the grid's axes. The other two have extent 1 unless a schedule needs them: for a
/// batch, or to see an axis as two factors. Regions, the engine and the checker treat all five alike.
constexpr int dimensions = 5;
constexpr int grid_axes = 3;

using Coordinates = std::array<Index, dimensions>;
using Axes = std::bitset<dimensions>;

/// The dimensions of an array, from the slowest to the fastest.
using Order = std::array<int, dimensions>;
constexpr Order c_order{3, 4, 0, 1, 2};

/// Half-open. The default is empty.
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

  bool operator==(const Block&) const = default;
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

/// Every empty box becomes the same empty block.
Block block_of(const Box& box);
Box box_of(const Block& block);
Coordinates strides_of(const Layout& layout);

/// Piece `index` of `count` along an axis. Their extents differ by at most one, the larger first.
Block slice(const Block& block, int axis, Index count, Index index);

/// Box `index` of a grid cut into `pieces` along each axis, numbered in `order`.
Block grid_piece(const Block& grid, const Index3& pieces, Index index, const Order& order = c_order);

Coordinates dense_strides(const Block& block, const Order& order);

/// The strides of a real array that shares its rows with a complex one.
Coordinates padded_strides(Coordinates complex_strides);

/// As "[0:4, 0:8, 2:6]".
std::string to_string(const Box& box);

}  // namespace hyfft::planner
