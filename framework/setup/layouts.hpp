// Checking the sizes, boxes and strides that a caller gives.
#pragma once

#include <hyfft/types.hpp>
#include <string_view>
#include <vector>

#include "framework/planner/block.hpp"
#include "framework/planner/machine.hpp"

namespace hyfft {

constexpr Index max_axis = (Index{1} << 31) - 1;

/// Throws unless `batch` grids of that size are within the limits.
void check_size(const Index3& size, Index batch = 1);

/// Throws unless the box lies in a grid of that size. The error calls the box `name`, and the grid `side`.
void check_box(const Box& box, const Index3& size, std::string_view name, std::string_view side);

/// Throws unless the strides give every element of a batch a place of its own.
void check_strides(const Layout& layout, Index batch, std::string_view name);

/// Throws if a box of this rank overlaps any other. `boxes` are by part.
void check_no_overlap(const std::vector<Block>& boxes, const planner::Machine& machine, int rank,
                      std::string_view side);

/// Throws if boxes that do not overlap leave a gap.
void check_no_gap(const std::vector<Block>& boxes, const Index3& size, std::string_view side);

/// The same box on the same device, whatever the strides.
inline bool is_same_box(const Layout& a, const Layout& b) {
  return a.box.lower == b.box.lower && a.box.upper == b.box.upper && a.device == b.device;
}

/// The layout with its strides filled in.
Layout with_strides(Layout layout, const Coordinates& strides);

/// The number of elements from a batch's first to its last, including the padding between them.
Index span_of(const Layout& layout, Index batch = 1);

}  // namespace hyfft
