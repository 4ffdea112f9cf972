// The planner's geometry: from the caller's boxes to blocks, and cutting those up.
#pragma once

#include <hyfft/types.hpp>
#include <string>
#include <utility>

#include "base/block.hpp"

namespace hyfft::planner {

/// Every empty box becomes the same empty block.
Block block_of(const Box& box, Index batch = 1);
Box box_of(const Block& block);
Coordinates strides_of(const Layout& layout);

/// Piece `index` of `count` along an axis. Their extents differ by at most one, the larger first.
Block slice(const Block& block, int axis, Index count, Index index);

/// Box `index` of a grid cut into `pieces` along each axis, numbered in `order`.
Block grid_piece(const Block& grid, const Index3& pieces, Index index, const Order& order = c_order);

/// The strides of a real box whose whole spectrum takes its place. If the halved axis is the contiguous one,
/// rows are padded so that each stays where it is; otherwise the box is dense.
Coordinates strides_in_place(const Block& real, int halved, const Order& order);

/// The box once that axis is halved.
Block halve(Block box, int axis);

/// The smallest box that holds both. An empty one adds nothing.
Block hull(const Block& a, const Block& b);

/// Something that has an entry for each axis, with those of `axis` and of the grid's last axis swapped.
template <class T, std::size_t Count>
std::array<T, Count> swap_with_last(std::array<T, Count> entries, int axis) {
  std::swap(entries[axis], entries[grid_axes - 1]);
  return entries;
}

inline Block swap_with_last(const Block& box, int axis) {
  return {swap_with_last(box.lower, axis), swap_with_last(box.upper, axis)};
}

/// As "[0:4, 0:8, 2:6]".
std::string to_string(const Box& box);

}  // namespace hyfft::planner
