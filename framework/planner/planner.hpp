// From a decomposition to one rank's schedule. Nothing in this folder calls CUDA or MPI.
#pragma once

#include <vector>

#include "framework/planner/decomposition.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// The strides are those of the caller's arrays, by part of this rank. Multipliers are dense, in the boxes
/// and the order of the last stage.
Schedule make_schedule(const Decomposition& decomposition, const Machine& machine, const Rank& rank,
                       const std::vector<Coordinates>& input_strides,
                       const std::vector<Coordinates>& output_strides);

}  // namespace hyfft::planner
