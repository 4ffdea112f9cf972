#include "kernels/cuda/copy_tiling.hpp"

#include <algorithm>
#include <utility>

namespace hyfft::cuda {
namespace {

// With fewer elements than this along either side, most of a transposing tile's threads would be idle.
constexpr Index shortest_transposed_run = 4;

Brick with_loops(Brick brick, const Nest& nest) {
  std::ranges::copy_backward(nest, brick.loops.end());
  auto& [outer, middle, inner] = brick.loops;
  const bool outer_is_faster = outer.extent > 1 && outer.load_stride < middle.load_stride;
  Loop& fastest_load = outer_is_faster ? outer : middle;
  brick.transposes = fastest_load.load_stride < inner.load_stride &&
                     std::min(fastest_load.extent, inner.extent) >= shortest_transposed_run;
  if (brick.transposes) std::swap(fastest_load, middle);
  return brick;
}

void cut(Brick brick, Nest nest, Index max_elements, std::vector<Brick>& bricks) {
  nest = simplify(std::move(nest));
  if (nest.size() <= brick.loops.size() && volume(nest) <= max_elements) {
    bricks.push_back(with_loops(brick, nest));
    return;
  }
  // With a loop too many, the shortest leaves the fewest bricks. Rows stay whole.
  Loop& loop = nest.size() > brick.loops.size()
                   ? *std::ranges::min_element(nest.begin(), nest.end() - 1, {}, &Loop::extent)
                   : nest.front();
  const Index whole = loop.extent;
  const Index half = loop.extent = whole / 2;
  cut(brick, nest, max_elements, bricks);
  loop.extent = whole - half;
  brick.load_offset += half * loop.load_stride;
  brick.store_offset += half * loop.store_stride;
  cut(brick, nest, max_elements, bricks);
}

}  // namespace

std::vector<Brick> cut_into_bricks(const std::vector<Nest>& boxes, Index max_elements) {
  std::vector<Brick> bricks;
  for (std::size_t box = 0; box < boxes.size(); ++box) cut({.box = box}, boxes[box], max_elements, bricks);
  return bricks;
}

}  // namespace hyfft::cuda
