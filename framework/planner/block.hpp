// The planner's geometry: converting the caller's boxes to blocks, and cutting blocks into pieces.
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

/// Cuts a block into `count` slices along an axis, and returns slice `index`. The slices differ in thickness
/// by at most one point, and the thicker ones come first.
Block slice(const Block& block, int axis, Index count, Index index);

/// Cuts a grid into `pieces[axis]` slices along each axis, and returns box `index`. The boxes are numbered
/// like the elements of an array with that `order`.
Block grid_piece(const Block& grid, const Index3& pieces, Index index, const Order& order = c_order);

/// The strides of a real box that is transformed in place into its unpruned spectrum. If the halved axis is
/// the contiguous one, the rows are padded so that each stays where it is. Otherwise the box is dense.
Coordinates strides_in_place(const Block& real, int halved, const Order& order);

/// The box after a real-to-complex transform along `axis`, which leaves n / 2 + 1 modes.
Block halve(Block box, int axis);

/// The bounding box of two boxes. An empty box adds nothing to it.
Block hull(const Block& a, const Block& b);

/// Given one entry for each axis, swaps those of `axis` and of the grid's last axis.
template <class T, std::size_t Count>
std::array<T, Count> swap_with_last(std::array<T, Count> entries, int axis) {
  std::swap(entries[axis], entries[grid_axes - 1]);
  return entries;
}

inline Block swap_with_last(const Block& box, int axis) {
  return {swap_with_last(box.lower, axis), swap_with_last(box.upper, axis)};
}

/// Formats a box as "[0:4, 0:8, 2:6]".
std::string to_string(const Box& box);

}  // namespace hyfft::planner
