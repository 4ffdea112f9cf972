// The barriers between the ranks of an IPC group, proved by the checker.
#include <algorithm>

#include "tests/checker/barrier_check.hpp"
#include "tests/support/invented.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::barriers_units {
namespace {

using Barriers = std::vector<planner::StepBarriers>;

/// As the rank sees it whose parts start at `first_part`.
planner::Schedule seen_from(int first_part, planner::Schedule schedule, int parts) {
  for (planner::Step& step : schedule.steps) step.part = (step.part - first_part + parts) % parts;
  return schedule;
}

planner::Schedule on_four_parts(const Options& options) {
  const Case problem{
      .size = {16, 16, 16}, .element = Element::real32, .parts_per_rank = {4}, .options = options};
  return Invented(problem, Direction::forward).schedules[0];
}

TEST(UnitBarriers, ThoseOfRandomProblemsAreProved) {
  Index waits = 0;
  for (int seed = 0; seed < seeds(400) && !HasFailure(); ++seed) {
    const Case problem = seed % 2 == 0 ? random_case(seed, 1, 30) : random_convolution(seed, 1, 30);
    const Invented invented(problem, Direction::forward);
    const int parts = invented.machine.parts();
    for (int first = 0, own = 1 + seed % 3; first < parts; first += own) {
      const planner::Schedule schedule = seen_from(first, invented.schedules[0], parts);
      const int own_parts = std::min(own, parts - first);
      const Barriers barriers = find_barriers(schedule, own_parts);
      EXPECT_EQ(error_of([&] { check_barriers(schedule, own_parts, barriers); }), "no error")
          << to_string(problem);
      waits += std::ranges::count_if(barriers, [](const auto& step) { return !step.awaited.empty(); });
    }
  }
  EXPECT_GT(waits, seeds(400));
}

TEST(UnitBarriers, ARankOfOnePartSignalsAndWaitsInOneLaunch) {
  const Barriers barriers = find_barriers(on_four_parts({.chunks = 1}), 1);
  EXPECT_EQ(std::ranges::count(barriers, true, &planner::StepBarriers::signals), 1);
  EXPECT_EQ(std::ranges::count(barriers, true, &planner::StepBarriers::is_merged), 1);
}

// A transform's first step would store where the other ranks' last step of the call before still reads.
TEST(UnitBarriers, AConvolutionOnSlabsKeepsItsCallsApartAndATransformDoesNot) {
  Case problem{.size = {16, 16, 16},
               .element = Element::real32,
               .parts_per_rank = {4},
               .options = {.streams = 1, .chunks = 1}};
  EXPECT_FALSE(keeps_calls_apart(Invented(problem, Direction::forward).schedules[0], 1));
  problem.multipliers = {Multiplier::real};
  EXPECT_TRUE(keeps_calls_apart(Invented(problem, Direction::forward).schedules[0], 1));
}

TEST(UnitBarriers, PlantedFaultsAreCaught) {
  const planner::Schedule schedule = on_four_parts({.chunks = 2, .peer = Peer::copy});
  const auto error_after = [&](void (*spoil)(planner::StepBarriers&)) {
    Barriers barriers = find_barriers(schedule, 2);
    std::ranges::for_each(barriers, spoil);
    return error_of([&] { check_barriers(schedule, 2, barriers); });
  };
  EXPECT_EQ(error_after([](planner::StepBarriers&) {}), "no error");
  EXPECT_TRUE(says(error_after([](planner::StepBarriers& step) { step.awaited.clear(); }), "does not wait"));
  EXPECT_TRUE(
      says(error_after([](planner::StepBarriers& step) { step.signals = false; }), "does not signal"));
  EXPECT_TRUE(says(error_after([](planner::StepBarriers& step) { step.follows.clear(); }), "may spin ahead"));
  EXPECT_TRUE(says(error_after([](planner::StepBarriers& step) { step.is_merged = !step.awaited.empty(); }),
                   "is merged"));
}

}  // namespace
}  // namespace hyfft::test::barriers_units
