#include "framework/planner/block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace hyfft::planner {

Block block_of(const Box& box, Index batch) {
  if (box.volume() == 0) return {};
  return {{box.lower[0], box.lower[1], box.lower[2], 0}, {box.upper[0], box.upper[1], box.upper[2], batch}};
}

Box box_of(const Block& block) {
  return {{block.lower[0], block.lower[1], block.lower[2]}, {block.upper[0], block.upper[1], block.upper[2]}};
}

Coordinates strides_of(const Layout& layout) {
  const Block box = block_of(layout.box);
  Coordinates strides = dense_strides(box, c_order);
  if (layout.strides != Index3{}) std::ranges::copy(layout.strides, strides.begin());
  if (layout.batch_stride != 0) strides[batch_axis] = layout.batch_stride;
  return strides;
}

Block slice(const Block& block, int axis, Index count, Index index) {
  const Index extent = block.extent(axis);
  const auto start = [&](Index i) {
    return block.lower[axis] + i * (extent / count) + std::min(i, extent % count);
  };
  Block piece = block;
  piece.lower[axis] = start(index);
  piece.upper[axis] = start(index + 1);
  return piece.empty() ? Block{} : piece;
}

Block grid_piece(const Block& grid, const Index3& pieces, Index index, const Order& order) {
  Block piece = grid;
  for (const int axis : std::views::reverse(order)) {
    if (axis >= grid_axes) continue;
    piece = slice(piece, axis, pieces[axis], index % pieces[axis]);
    index /= pieces[axis];
  }
  return piece;
}

Coordinates strides_in_place(const Block& real, int halved, const Order& order) {
  const Coordinates modes = dense_strides(halve(real, halved), order);
  return modes[halved] == 1 ? padded_strides(modes, halved) : dense_strides(real, order);
}

Block halve(Block box, int axis) {
  if (!box.empty()) box.upper[axis] = box.extent(axis) / 2 + 1;
  return box;
}

Block hull(const Block& a, const Block& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  Block both;
  for (int axis = 0; axis < dimensions; ++axis) {
    both.lower[axis] = std::min(a.lower[axis], b.lower[axis]);
    both.upper[axis] = std::max(a.upper[axis], b.upper[axis]);
  }
  return both;
}

std::string to_string(const Box& box) {
  return fmt::format("[{}:{}, {}:{}, {}:{}]", box.lower[0], box.upper[0], box.lower[1], box.upper[1],
                     box.lower[2], box.upper[2]);
}

}  // namespace hyfft::planner
