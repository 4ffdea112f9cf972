// Which messages of a schedule travel together.
#pragma once

#include <span>
#include <vector>

#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// The same on all ranks.
enum class Grouping {
  merged,  ///< those of a round that go one way between two ranks, if they are small; the others apart
  apart,
  rounds,  ///< one message group for each round, even an empty one
};

/// `messages` are steps of the schedule. Message groups come in the order of their first, and list theirs by
/// number.
std::vector<std::vector<int>> group_messages(const Schedule& schedule, std::span<const int> messages,
                                             Grouping grouping);

}  // namespace hyfft::planner
