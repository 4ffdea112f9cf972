#include "framework/planner/block.hpp"

#include <fmt/format.h>

#include <ranges>

namespace hyfft::planner {

Block block_of(const Box& box) {
  if (box.volume() == 0) return {};
  return {{box.lower[0], box.lower[1], box.lower[2], 0, 0}, {box.upper[0], box.upper[1], box.upper[2], 1, 1}};
}

Box box_of(const Block& block) {
  return {{block.lower[0], block.lower[1], block.lower[2]}, {block.upper[0], block.upper[1], block.upper[2]}};
}

Coordinates strides_of(const Layout& layout) {
  if (layout.strides == Index3{}) return dense_strides(block_of(layout.box), c_order);
  return {layout.strides[0], layout.strides[1], layout.strides[2], 1, 1};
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

std::string to_string(const Box& box) {
  return fmt::format("[{}:{}, {}:{}, {}:{}]", box.lower[0], box.upper[0], box.lower[1], box.upper[1],
                     box.lower[2], box.upper[2]);
}

}  // namespace hyfft::planner
