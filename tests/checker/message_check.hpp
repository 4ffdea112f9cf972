// The part of the schedule checker that knows how messages and transfers must lie in memory, and how many
// messages there may be.
#pragma once

#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// Throws unless each message is one stretch of memory, the rows of each transfer are exactly its regions,
/// and no endpoint sends more messages in a round than the larger of its peers and its parts.
void check_messages(const Schedule& schedule, const Machine& machine, const Rank& rank);

}  // namespace hyfft::planner
