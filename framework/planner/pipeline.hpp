// The steps that take the grid one way through its stages, in an order that keeps the links busy.
#pragma once

#include "framework/planner/grids.hpp"

namespace hyfft::planner {

/// A decomposition that leads one way between two grids of each part. A convolution has several.
struct Pipeline {
  Decomposition decomposition;
  Grids from;
  Grids to;
  int first_number = 0;  ///< of its stages, among those of the schedule
};

void add_pipeline(Builder& builder, const Pipeline& pipeline);

}  // namespace hyfft::planner
