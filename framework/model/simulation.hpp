// A discrete-event simulation of one rank's schedule on described hardware. All other ranks are assumed to
// behave like that one.
#pragma once

#include "framework/model/hardware.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::model {

/// How many passes over memory a step's kernels make.
int count_passes(const planner::Step& step);

/// The seconds of one call among many that run back to back. The rank is one of `ranks`, and has `parts`.
double simulate(const planner::Schedule& schedule, const Hardware& hardware, int ranks, int parts);

}  // namespace hyfft::model
