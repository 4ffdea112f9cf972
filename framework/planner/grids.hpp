// Lays out the arrays in which a stage that is not cut holds its boxes. Here a part's "grid" is the array
// that holds its box, or the up to three arrays that do so for a narrow wire.
#pragma once

#include <vector>

#include "framework/planner/builder.hpp"
#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

/// Each part's grid: the arrays that together hold its box.
using Grids = std::vector<Regions>;

/// The stages that are not cut alternate between two slots of memory, since both neighbours of a cut stage
/// need their grids while it works. A stage that cannot work in place stores into a third slot.
constexpr int grid_slot(int stage_number) { return stage_number / 2 % 2; }
constexpr int spare_grid_slot = 2;

/// The cut stage next to a grid, and its distribution on the side that exchanges with that grid.
struct Neighbour {
  const Stage& stage;
  const Distribution& distribution;
};

/// Returns the arrays that replace `exact`, a full-precision array with that axis order. Usually that is
/// `exact` alone. But if MPI can work directly on it across a narrow wire, it is split along its slowest
/// axis: the range that stays on this rank keeps full precision, and the ranges before and after it are
/// narrow. The stage's own step then converts them, and nothing needs packing.
std::vector<Array> split_by_format(const Builder& builder, const Array& exact, const Order& order,
                                   const Neighbour& neighbour);

/// Places the arrays one after another in the part's buffer for that slot.
Regions add_grid(Builder& builder, int part, int slot, const std::vector<Array>& arrays);

/// The regions of a part's arrays that `box` covers.
Regions regions_in(const Regions& grid, const Block& box);

}  // namespace hyfft::planner
