#include "apps/common/grid.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace app {
namespace {

using hyfft::Kind;

Kind kind_named(const std::string& name) {
  return static_cast<Kind>(std::ranges::find(kind_names, name) - kind_names.begin());
}

hyfft::Kinds kinds_of(const std::vector<std::string>& names) {
  if (names.empty()) return {};
  hyfft::Kinds kinds{Kind::none, Kind::none, Kind::none};
  std::ranges::transform(names, kinds.end() - names.size(), kind_named);
  return kinds;
}

std::optional<int> halved_axis_of(const Grid& grid, int axes, std::optional<int> asked) {
  if (asked) {
    const int axis = 3 - axes + *asked;
    if (!grid.is_real) fail("--halved-axis is for a real field, and this one is complex");
    if (*asked >= axes) fail("--halved-axis is {}, but the last axis is {}", *asked, axes - 1);
    if (grid.kinds[axis] != Kind::fourier) fail("--halved-axis is {}, which is not a Fourier axis", *asked);
    return axis;
  }
  for (int axis = 2; grid.is_real && axis >= 0; --axis) {
    if (grid.kinds[axis] == Kind::fourier) return axis;
  }
  return std::nullopt;
}

// The library would refuse these kinds too, but its messages would number three axes rather than the user's.
void check_kinds(const Extents& size, const AxisFlags& flags) {
  for (std::size_t axis = 0; axis < flags.kinds.size(); ++axis) {
    if (flags.kinds[axis] == "dct1" && size[axis] == 1)
      fail("axis {} has 1 point, but dct1 needs at least 2; give it the kind none", axis);
    const auto is_short = [&](const Extents& some) {
      return flags.kinds[axis] == "none" && !some.empty() && some[axis] != 0 && some[axis] < size[axis];
    };
    if (is_short(flags.kept))
      fail("axis {} has the kind none, so it cannot be pruned from {} to {}", axis, size[axis],
           flags.kept[axis]);
    if (is_short(flags.support))
      fail("axis {} has the kind none, so it cannot be padded from {} to {}", axis, flags.support[axis],
           size[axis]);
  }
}

/// A zero in `some` stands for all of its axis.
Index3 some_of(Index3 all, const Index3& some) {
  std::ranges::transform(some, all, all.begin(),
                         [](Index count, Index most) { return count == 0 ? most : count; });
  return all;
}

}  // namespace

bool AxisFlags::has_fourier_axis() const { return kinds.empty() || std::ranges::count(kinds, "fourier") > 0; }

Index3 Grid::unpruned_size() const {
  Index3 modes = size;
  if (halved_axis) modes[*halved_axis] = size[*halved_axis] / 2 + 1;
  return modes;
}

Index3 Grid::field_size() const { return some_of(size, support); }

Index3 Grid::spectrum_size() const { return some_of(unpruned_size(), kept); }

void check_count(const char* flag, std::size_t entries, const Extents& size) {
  if (entries != 0 && entries != size.size()) {
    fail("{} needs one entry for each axis of {}, which makes {}, but it has {}", flag, fmt::join(size, "x"),
         size.size(), entries);
  }
}

Grid make_grid(const Extents& size, bool is_real, const AxisFlags& flags) {
  check_count("--kinds", flags.kinds.size(), size);
  check_count("--kept", flags.kept.size(), size);
  check_count("--support", flags.support.size(), size);
  if (!std::equal(flags.support.begin(), flags.support.end(), size.begin(), std::less_equal()))
    fail("--support is {}, but the grid has only {} points", fmt::join(flags.support, "x"),
         fmt::join(size, "x"));
  check_kinds(size, flags);
  Grid grid{.size = padded(size, 1),
            .is_real = is_real,
            .kinds = kinds_of(flags.kinds),
            .kept = padded(flags.kept, 0),
            .support = padded(flags.support, 0)};
  grid.halved_axis = halved_axis_of(grid, static_cast<int>(size.size()), flags.halved_axis);
  const Extents modes = last_axes(grid.unpruned_size(), size.size());
  if (!std::equal(flags.kept.begin(), flags.kept.end(), modes.begin(), std::less_equal())) {
    fail("a field of {} has only {} modes, so its spectrum cannot keep {}", fmt::join(size, "x"),
         fmt::join(modes, "x"), fmt::join(flags.kept, "x"));
  }
  return grid;
}

}  // namespace app
