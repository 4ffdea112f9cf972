// Proves the schedules of all ranks right, on any machine, real or invented.
#pragma once

#include <vector>

#include "framework/planner/decomposition.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// Throws an Error that names the first fault, unless:
///  - every region lies in its array and buffer, and in memory that its step can reach;
///  - the pieces of a tile cover it once;
///  - steps whose accesses conflict are ordered, and none races with itself;
///  - sends and receives match, and all finish even if each round waits for every rank and for the round
///  before;
///  - everything that is read was written, and not since overwritten;
///  - each output is written, transformed once along each axis and scaled once, as `decomposition` asks;
///  - a folded line is twisted once, between its two axes;
///  - in a convolution, each output has met its own multiplier, between all of forward and all of backward;
///  - multipliers are left intact, and so is the input unless it may be overwritten.
void check(const std::vector<Schedule>& schedules, const std::vector<Rank>& ranks,
           const Decomposition& decomposition);

}  // namespace hyfft::planner
