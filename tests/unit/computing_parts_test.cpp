// Which parts compute, on invented machines.
#include "tests/support/invented.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::computing_parts_units {
namespace {

using Numbers = std::vector<int>;

Invented proved(const Case& problem) {
  Invented plan(problem, Direction::forward);
  EXPECT_EQ(error_of([&] { plan.check(); }), "no error");
  return plan;
}

Numbers busy_parts(const Case& problem) {
  const Invented plan = proved(problem);
  Numbers parts;
  for (int part = 0; part < plan.machine.parts(); ++part) {
    if (plan.decomposition.computes_on(part)) parts.push_back(part);
  }
  return parts;
}

/// Two ranks, each with one named part and three spare ones. The field lies on the second rank.
Case handed_over(const Index3& size) {
  return {.size = size,
          .parts_per_rank = {1, 1},
          .field = {{}, {{{}, size}}},
          .computing_parts = 0,
          .spare_parts = 3};
}

Case in_slabs(const Index3& size) {
  return {.size = size, .parts_per_rank = {4}, .field = even_boxes(size, {4, 1, 1}), .computing_parts = 0};
}

TEST(UnitComputingParts, ALargeGridOnOnePartIsSharedAmongItsRanksDevices) {
  EXPECT_EQ(busy_parts(handed_over({256, 256, 256})), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(busy_parts(handed_over({256, 256, 255})), Numbers{1});
  EXPECT_EQ(busy_parts(handed_over({1, 1, 1 << 24})), (Numbers{1, 2, 3, 4}));
}

TEST(UnitComputingParts, AnOpenSideStaysOffTheHelpers) {
  const Invented plan = proved(handed_over({256, 256, 256}));
  EXPECT_EQ(plan.decomposition.stages.back().after.boxes, plan.task.field);
}

TEST(UnitComputingParts, HelpersWithNoWorkAreLeftOut) {
  const Invented plan = proved(handed_over({1, 1, 16'777'259}));  // a prime
  EXPECT_EQ(plan.machine.parts(), 2);
  EXPECT_EQ(plan.decomposition.stages.size(), 1);
}

TEST(UnitComputingParts, ASmallGridGoesToFewerParts) {
  EXPECT_EQ(busy_parts(in_slabs({32, 32, 32})), Numbers{0});
  EXPECT_EQ(busy_parts(in_slabs({128, 64, 64})), (Numbers{0, 1, 2, 3}));
  Case there_and_back = in_slabs({32, 32, 32});
  there_and_back.spectrum = there_and_back.field;
  EXPECT_EQ(busy_parts(there_and_back), Numbers{0});
}

TEST(UnitComputingParts, ButNotAtTheCostOfAnExchange) {
  Case problem = in_slabs({32, 32, 32});
  problem.spectrum = even_boxes(problem.size, {1, 4, 1});
  EXPECT_EQ(busy_parts(problem), (Numbers{0, 1, 2, 3}));
}

TEST(UnitComputingParts, AFixedNumberTakesHoldersThenNamedPartsThenNearAndFarHelpers) {
  constexpr Index3 size{16, 16, 16};
  Case problem{.size = size, .parts_per_rank = {0, 2}, .field = {{}, {{{}, size}}}, .spare_parts = 1};
  const auto parts_and_busy = [&](int wanted) {
    problem.computing_parts = wanted;
    const planner::Machine machine = proved(problem).machine;
    return std::pair(Numbers{machine.parts_of(0), machine.parts_of(1)}, busy_parts(problem));
  };
  EXPECT_EQ(parts_and_busy(1), std::pair(Numbers{0, 2}, Numbers{1}));
  EXPECT_EQ(parts_and_busy(2), std::pair(Numbers{0, 2}, Numbers{0, 1}));
  EXPECT_EQ(parts_and_busy(3), std::pair(Numbers{0, 3}, Numbers{0, 1, 2}));
  EXPECT_EQ(parts_and_busy(4), std::pair(Numbers{1, 3}, Numbers{0, 1, 2, 3}));
}

}  // namespace
}  // namespace hyfft::test::computing_parts_units
