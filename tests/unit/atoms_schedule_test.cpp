// The schedules from atoms to forces on invented machines, proved by the checker.
#include "framework/planner/atoms.hpp"
#include "tests/support/invented.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::atoms_schedule_units {
namespace {

using planner::Phase;
using planner::Step;

Invented invent(Case problem, int order, Index stray, const Network& network = {}) {
  problem.element = Element::real32;
  problem.in_place = true;
  problem.multipliers = {Multiplier::real};
  Invented invented(problem, Direction::forward, {}, network);
  for (const planner::Rank& rank : invented.ranks) {
    invented.schedules[rank.number] = make_atoms_schedule(
        invented.decomposition, {problem.element, order, problem.size, stray}, invented.machine, rank);
  }
  return invented;
}

Invented invent_slabs(int parts) {
  constexpr Index3 size{64, 64, 64};
  return invent({.size = size, .parts_per_rank = {parts}, .field = even_boxes(size, {parts, 1, 1})}, 4, 1);
}

TEST(UnitAtoms, RandomSchedulesAreProved) {
  for (int seed = 0; seed < seeds(150) && !HasFailure(); ++seed) {
    const Case drawn = random_case(seed, 1 + seed % 5, 40);
    Case problem{.parts_per_rank = drawn.parts_per_rank, .options = drawn.options};
    for (int axis = 0; axis < grid_axes; ++axis) problem.size[axis] = drawn.size[axis] + 7;
    problem.field = random_tiling(seed, problem.size, problem.parts(), 1);
    problem.options.mpi_route = static_cast<MpiRoute>(1 + seed % 3);
    EXPECT_EQ(error_of([&] { invent(problem, 4 + seed % 5, seed % 4, Network::random(seed)).check(); }),
              "no error")
        << to_string(problem);
  }
}

TEST(UnitAtoms, TheCheckerNoticesAGhostThatIsNotFilled) {
  Invented invented = invent_slabs(4);
  Step& fill = *std::ranges::find(invented.schedules[0].steps, Phase::halo_fill, &Step::phase);
  fill.loads.pop_back();
  fill.stores.pop_back();
  EXPECT_TRUE(says(error_of([&] { invented.check(); }), "gather reads what was not written"));
}

TEST(UnitAtoms, OnePartHasNoHaloAndPeersNeedNoPacking) {
  EXPECT_EQ(invent_slabs(1).schedules[0].steps.size(), 3);
  const std::vector<Step> steps = invent_slabs(4).schedules[0].steps;
  for (const Phase phase : {Phase::halo_add, Phase::halo_fill})
    EXPECT_EQ(std::ranges::count(steps, phase, &Step::phase), 4);
}

}  // namespace
}  // namespace hyfft::test::atoms_schedule_units
