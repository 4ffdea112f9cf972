// Proves the schedules of all ranks right, on any machine, real or invented.
#pragma once

#include <vector>

#include "framework/planner/itinerary.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// Throws an Error that names the first fault, unless:
///  - every region lies in its array and buffer, and in memory that its step can reach;
///  - steps whose accesses conflict are ordered;
///  - sends and receives match, and all finish even if a send waits for its receive;
///  - everything that is read was written, and not since overwritten;
///  - each output is written, transformed once along each axis and scaled once, as `itinerary` asks;
///  - the input is left intact unless it may be overwritten.
void check(const std::vector<Schedule>& schedules, const std::vector<Rank>& ranks,
           const Itinerary& itinerary);

}  // namespace hyfft::planner
