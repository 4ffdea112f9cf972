#include "framework/planner/message_groups.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace hyfft::planner {
namespace {

using MessageGroups = std::vector<std::vector<int>>;

TEST(UnitMessageGroups, OnlySmallMessagesOfOneRoundWayAndPeerAreMerged) {
  Schedule schedule{.arrays = {{}}, .rounds = 3};
  const auto add = [&](Step::Kind kind, int peer, int round, int number, Index points) {
    const Regions packed_block{{0, block_of({{}, {1, 1, points}})}};
    schedule.steps.push_back({.kind = kind,
                              .loads = packed_block,
                              .stores = packed_block,
                              .peer = peer,
                              .number = number,
                              .round = round});
  };
  add(Step::Kind::send, 1, 0, 1, 10);
  add(Step::Kind::send, 2, 0, 3, 10);
  add(Step::Kind::send, 1, 0, 0, 10);
  add(Step::Kind::receive, 1, 0, 2, 10);
  add(Step::Kind::send, 1, 2, 2, 10);
  add(Step::Kind::send, 1, 2, 3, 100'000);
  std::vector<int> all(schedule.steps.size());
  std::iota(all.begin(), all.end(), 0);

  EXPECT_EQ(group_messages(schedule, all, Grouping::merged), (MessageGroups{{2, 0}, {1}, {3}, {4}, {5}}));
  EXPECT_EQ(group_messages(schedule, all, Grouping::apart), (MessageGroups{{0}, {1}, {2}, {3}, {4}, {5}}));
  EXPECT_EQ(group_messages(schedule, all, Grouping::rounds), (MessageGroups{{2, 0, 3, 1}, {}, {4, 5}}));
}

}  // namespace
}  // namespace hyfft::planner
