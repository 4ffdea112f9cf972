#include "framework/setup/layouts.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/fail.hpp"

namespace hyfft {
namespace {

using planner::to_string;

constexpr Index max_batch = Index{1} << 20;
constexpr Index max_elements = Index{1} << 48;  // leaves room in 64 bits for bytes, and sums of them

// Each stride must step over all that the smaller ones reach.
void check_nesting(const Block& box, const Coordinates& strides, std::string_view name) {
  const bool has_batch = box.extent(batch_axis) > 1;
  const std::string given = fmt::format(
      "{} has the strides ({}){}", name, fmt::join(strides.begin(), strides.begin() + grid_axes, ", "),
      has_batch ? fmt::format(" and the batch stride {}", strides[batch_axis]) : "");
  std::array axes{0, 1, 2, batch_axis};
  std::ranges::sort(axes, {}, [&](int axis) { return strides[axis]; });
  Index span = 1;
  for (const int axis : axes) {
    const Index steps = box.extent(axis) - 1;
    if (steps == 0) continue;
    if (strides[axis] < span) {
      fail(
          "{}, but its box {} needs at least {} {}, or elements would share memory; strides count elements "
          "and are positive",
          given, to_string(planner::box_of(box)), span,
          axis == batch_axis ? "between fields" : fmt::format("on axis {}", axis));
    }
    if (strides[axis] > (max_elements - span) / steps)
      fail("{}, which span more than the limit of 2^48 elements", given);
    span += strides[axis] * steps;
  }
}

// Finds a point that no box covers, by bisecting the part of the grid in which points are missing.
Block find_gap(const std::vector<Block>& boxes, Block short_of_points) {
  for (int axis = 0; axis < grid_axes; ++axis) {
    while (short_of_points.extent(axis) > 1) {
      const Block half = planner::slice(short_of_points, axis, 2, 0);
      Index covered = 0;
      for (const Block& box : boxes) covered += intersect(box, half).volume();
      short_of_points = covered < half.volume() ? half : planner::slice(short_of_points, axis, 2, 1);
    }
  }
  return short_of_points;
}

}  // namespace

void check_size(const Index3& size, Index batch) {
  if (std::ranges::min(size) < 1)
    fail("the size is {}, but every axis needs at least 1 point", fmt::join(size, "x"));
  if (std::ranges::max(size) > max_axis || size[0] * size[1] > max_elements / size[2]) {
    fail("the size is {}, but the limits are 2^31 - 1 points on an axis and 2^48 in all",
         fmt::join(size, "x"));
  }
  if (batch < 1 || batch > max_batch || batch > max_elements / Box{{}, size}.volume())
    fail("the batch is {}, but it needs 1 to 2^20 fields, with at most 2^48 points in all", batch);
}

void check_box(const Box& box, const Index3& size, std::string_view name, std::string_view side) {
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (box.lower[axis] < 0 || box.lower[axis] > box.upper[axis] || box.upper[axis] > size[axis]) {
      fail(
          "{} has the box {}, which is not within the {}'s grid of {}; boxes are half-open, with lower <= "
          "upper",
          name, to_string(box), side, fmt::join(size, "x"));
    }
  }
}

void check_strides(const Layout& layout, Index batch, std::string_view name) {
  if (layout.box.volume() == 0) return;
  if (batch > 1 && layout.strides != Index3{} && layout.batch_stride == 0)
    fail(
        "{} has strides but no batch_stride; say how many elements lie from one field of the batch to the "
        "next",
        name);
  check_nesting(planner::block_of(layout.box, batch), planner::strides_of(layout), name);
}

void check_no_overlap(const std::vector<Block>& boxes, const planner::Machine& machine, int rank,
                      std::string_view side) {
  for (int mine = machine.first_part(rank); mine < machine.first_part(rank + 1); ++mine) {
    for (int other = mine + 1; other < machine.parts(); ++other) {
      if (intersect(boxes[mine], boxes[other]).empty()) continue;
      fail("the {} box {} overlaps the box {} of rank {}; boxes are half-open, and each point belongs to one",
           side, to_string(planner::box_of(boxes[mine])), to_string(planner::box_of(boxes[other])),
           machine.rank_of(other));
    }
  }
}

void check_no_gap(const std::vector<Block>& boxes, const Index3& size, std::string_view side) {
  const Block grid = planner::block_of({{}, size});
  Index missing = grid.volume();
  for (const Block& box : boxes) missing -= box.volume();
  if (missing == 0) return;
  fail(
      "the {} boxes leave a gap: {} points of the grid of {} are in none, such as ({}); boxes are half-open, "
      "and each "
      "point belongs to one",
      side, missing, fmt::join(size, "x"), fmt::join(planner::box_of(find_gap(boxes, grid)).lower, ", "));
}

Layout with_strides(Layout layout, const Coordinates& strides) {
  std::copy_n(strides.begin(), grid_axes, layout.strides.begin());
  layout.batch_stride = strides[batch_axis];
  return layout;
}

Index span_of(const Layout& layout, Index batch) {
  if (layout.box.volume() == 0) return 0;
  const Index3& upper = layout.box.upper;
  return layout.offset({upper[0] - 1, upper[1] - 1, upper[2] - 1}) + 1 +
         (batch - 1) * planner::strides_of(layout)[batch_axis];
}

}  // namespace hyfft
