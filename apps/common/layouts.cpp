#include "apps/common/layouts.hpp"

#include <span>

namespace app {
namespace {

using AxisList = std::span<const int>;

/// The axes longer than 1, since cutting any other would leave everything on one part. If there is none, it
/// returns axis 0.
std::vector<int> axes_worth_cutting(const Index3& size) {
  std::vector<int> axes{0, 1, 2};
  std::erase_if(axes, [&](int axis) { return size[axis] == 1; });
  return axes.empty() ? std::vector{0} : axes;
}

/// The axes that a layout cuts in the field, and those that it cuts in the spectrum.
std::pair<AxisList, AxisList> cuts_of(const std::string& layout, AxisList axes) {
  if (layout == "brick" || axes.size() == 1) return {axes, axes};
  if (layout == "slab") return {axes.first(1), axes.subspan(1, 1)};
  return {axes.first(axes.size() - 1), axes.subspan(1)};
}

std::vector<hyfft::Layout> split(const hyfft::Context& context, const Index3& size, AxisList cuts) {
  Index3 pieces{1, 1, 1};
  for (const int axis : cuts) pieces[axis] = 0;
  return context.split(size, pieces);
}

}  // namespace

hyfft::Problem make_problem(const hyfft::Context& context, const Grid& grid, const std::string& layout) {
  hyfft::Problem problem{.size = grid.size,
                         .kept = grid.kept,
                         .kinds = grid.kinds,
                         .halved_axis = grid.halved_axis,
                         .support = grid.support};
  if (layout == "one") {
    if (context.rank() != 0) return problem;
    problem.field = {{{{}, grid.field_size()}, context.devices().front()}};
    problem.spectrum = {{{{}, grid.spectrum_size()}, context.devices().front()}};
  } else if (!layout.empty()) {
    const std::vector<int> axes = axes_worth_cutting(grid.size);
    const auto [field_cuts, spectrum_cuts] = cuts_of(layout, axes);
    problem.field = split(context, grid.field_size(), field_cuts);
    problem.spectrum = split(context, grid.spectrum_size(), spectrum_cuts);
  }
  return problem;
}

}  // namespace app
