// Writes the steps that take the grid through its stages in one direction. Their order is a software
// pipeline: while one chunk is transformed, others are being exchanged.
#pragma once

#include "framework/planner/grids.hpp"

namespace hyfft::planner {

/// The stages that lead from the arrays `from` to the arrays `to`. A transform is one pipeline, and a
/// convolution has several.
struct Pipeline {
  Decomposition decomposition;
  Grids from;
  Grids to;
  int first_number = 0;  ///< the number that its first stage has in the schedule
};

void add_pipeline(Builder& builder, const Pipeline& pipeline);

}  // namespace hyfft::planner
