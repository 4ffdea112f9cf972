// The part of the schedule checker that knows how messages and transfers must lie in memory, and how many
// messages there may be.
#pragma once

#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// Throws unless a message is one stretch of memory, or the rows of a transfer are exactly its regions.
void check_layout(const Schedule& schedule, int rank, const Step& step);

/// Throws if an endpoint sends more messages in a round than the larger of its peers and its parts.
void check_message_count(const Schedule& schedule, const Machine& machine, int rank);

}  // namespace hyfft::planner
