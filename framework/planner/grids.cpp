#include "framework/planner/grids.hpp"

#include <algorithm>
#include <optional>

namespace hyfft::planner {
namespace {

/// The box of `array` that is exchanged within this rank. Returns nothing if those points do not form a box,
/// or if any message to another rank would have gaps.
std::optional<Block> find_near_box(const Builder& builder, const Array& array, const Order& order,
                                   const Neighbour& neighbour) {
  Block near;
  Index volume = 0;
  for (int part = 0; part < builder.machine().parts(); ++part) {
    if (intersect(array.box, neighbour.distribution.boxes[part]).empty()) continue;
    for (int chunk = 0; chunk < neighbour.stage.chunks; ++chunk) {
      for (const Block& fragment : neighbour.stage.fragments(neighbour.distribution, part, chunk)) {
        const Block overlap = intersect(array.box, fragment);
        if (overlap.empty()) continue;
        if (builder.is_mine(part)) {
          near = hull(near, overlap);
          volume += overlap.volume();
        } else if (!is_dense(overlap, array.strides, order)) {
          return std::nullopt;
        }
      }
    }
  }
  return volume == near.volume() ? std::optional(near) : std::nullopt;
}

}  // namespace

std::vector<Array> split_by_format(const Builder& builder, const Array& exact, const Order& order,
                                   const Neighbour& neighbour) {
  if (!builder.schedule().has_narrow_grids || is_paired(exact.element) || exact.box.empty()) return {exact};
  const std::optional<Block> near = find_near_box(builder, exact, order, neighbour);
  if (!near || *near == exact.box) return {exact};
  Array far = exact;
  far.is_narrow = true;
  if (near->empty()) return {far};

  const int axis = *std::ranges::find_if(order, [&](int slowest) { return exact.box.extent(slowest) > 1; });
  std::vector arrays{far, exact, far};
  arrays[0].box.upper[axis] = arrays[1].box.lower[axis] = near->lower[axis];
  arrays[1].box.upper[axis] = arrays[2].box.lower[axis] = near->upper[axis];
  if (arrays[1].box != *near) return {exact};
  std::erase_if(arrays, [](const Array& array) { return array.box.empty(); });
  return arrays;
}

Regions add_grid(Builder& builder, int part, int slot, const std::vector<Array>& arrays) {
  Regions grid;
  for (Index offset = 0; Array array : arrays) {
    array.buffer = builder.buffer_for(part, Buffer::Kind::device, Use::grid, slot);
    array.offset = offset;
    grid.push_back(builder.add_array(array));
    offset = round_up(builder.schedule().access(grid.back(), true).end, array_alignment);
  }
  return grid;
}

Regions regions_in(const Regions& grid, const Block& box) {
  Regions regions;
  for (const Region& array : grid) {
    if (const Block both = intersect(array.box, box); !both.empty()) regions.push_back({array.array, both});
  }
  return regions;
}

}  // namespace hyfft::planner
