// Sorts the messages of a schedule into groups, each of which the transport starts and finishes as a whole.
#pragma once

#include <span>
#include <vector>

#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// All ranks must use the same grouping.
enum class Grouping {
  apart,   ///< each message is a group
  rounds,  ///< each exchange round is a group, even an empty one
};

/// `messages` and the result hold indices of the schedule's steps. The groups are in the order of their first
/// messages, and each is sorted by `Step::number`.
std::vector<std::vector<int>> group_messages(const Schedule& schedule, std::span<const int> messages,
                                             Grouping grouping);

}  // namespace hyfft::planner
