#include "framework/planner/message_groups.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <utility>

namespace hyfft::planner {
namespace {

using MessageGroups = std::vector<std::vector<int>>;

TEST(UnitMessageGroups, AreSingleMessagesOrWholeRoundsInTheOrderOfTheirNumbers) {
  Schedule schedule{.rounds = 3};
  for (const auto& [round, number] : {std::pair(0, 1), {0, 2}, {0, 0}, {2, 3}})
    schedule.steps.push_back({.kind = Step::Kind::send, .number = number, .round = round});
  std::vector<int> all(schedule.steps.size());
  std::iota(all.begin(), all.end(), 0);

  EXPECT_EQ(group_messages(schedule, all, Grouping::apart), (MessageGroups{{0}, {1}, {2}, {3}}));
  EXPECT_EQ(group_messages(schedule, all, Grouping::rounds), (MessageGroups{{2, 0, 1}, {}, {3}}));
}

}  // namespace
}  // namespace hyfft::planner
