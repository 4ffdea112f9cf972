// The checker's second half: it executes the schedules of all ranks symbolically, and records for each region
// of memory what has been done to the data in it.
#pragma once

#include <string_view>
#include <vector>

#include "framework/planner/decomposition.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// Throws if messages do not match, if steps deadlock, or if a read or an output finds the wrong data.
void check_dataflow(const std::vector<Schedule>& schedules, const Machine& machine,
                    const Decomposition& decomposition);

/// Whether moving the bytes of each region of `a` to its counterpart in `b` puts each element in its place.
bool are_laid_out_alike(const Schedule& first, const Regions& a, const Schedule& second, const Regions& b);

[[noreturn]] void report(int rank, const Step& step, std::string_view fault);

}  // namespace hyfft::planner
