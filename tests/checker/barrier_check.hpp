// Verifies the barriers of one rank of an IPC group, without running them.
#pragma once

#include <vector>

#include "framework/planner/barriers.hpp"

namespace hyfft::planner {

/// The rank has the first `own_parts` parts of a schedule that has no messages. This throws an Error that
/// names the first fault, unless all of these hold:
///  - Each wait for another rank's step is done by a barrier on the same stream, before the step that needs
///  it.
///  - Each step that another rank waits for signals.
///  - Each barrier that waits comes after all signals that the schedule has before its step, however the
///  rank's
///    streams take turns on one hardware queue.
/// If that holds on every rank, the first signal of the schedule that has yet to run can always run.
void check_barriers(const Schedule& schedule, int own_parts, const std::vector<StepBarriers>& barriers);

}  // namespace hyfft::planner
