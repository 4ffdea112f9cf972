// The arrays in which a stage that is not cut holds its boxes.
#pragma once

#include <vector>

#include "framework/planner/builder.hpp"
#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

/// By part, the arrays that hold its box between them.
using Grids = std::vector<Regions>;

/// Two grids hold memory at one time, while the cut stage between them works. A stage that cannot work in
/// place stores into a third.
constexpr int grid_slot(int stage_number) { return stage_number / 2 % 2; }
constexpr int spare_grid_slot = 2;

/// A cut stage, and its side that faces a grid.
struct Neighbour {
  const Stage& stage;
  const Distribution& distribution;
};

/// The arrays that stand for `exact`, whose dimensions have that order. It is itself the only one, unless MPI
/// can work on it across a narrow wire. Then the stretches before and after those of this rank are narrow, so
/// that the stage's own step converts them.
std::vector<Array> split_by_format(const Builder& builder, const Array& exact, const Order& order,
                                   const Neighbour& neighbour);

/// Places them one after another.
Regions add_grid(Builder& builder, int part, int slot, const std::vector<Array>& arrays);

/// Where a box lies among a part's arrays.
Regions regions_in(const Regions& grid, const Block& box);

}  // namespace hyfft::planner
