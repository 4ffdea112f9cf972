#include "framework/planner/halo.hpp"

#include "tests/support/invented.hpp"
#include "tests/support/movements.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::halo_tests {
namespace {

TEST(Halo, RandomBoxesWidthsAndPeriods) {
  for (int seed = 0; seed < seeds(on_gpu() ? 30 : 60) && !HasFailure(); ++seed) {
    HaloCase problem(seed, ranks());
    choose_route(problem.options, seed);
    run_halo_trial(problem);
  }
}

TEST(Halo, RefusesWhatItCannotDo) {
  const Context context(MPI_COMM_WORLD, devices(1));
  constexpr Index3 size{8, 2, 2};
  const auto refuses = [&](const std::function<void(HaloProblem&)>& corrupt, const char* words) {
    HaloProblem problem{size, context.split(size, {0, 1, 1}), {context.split(size, {0, 1, 1})[0].box}};
    if (rank() == ranks() - 1) corrupt(problem);
    return fails_alike_everywhere([&] { Halo<float>(context, problem); }, words);
  };
  EXPECT_TRUE(refuses([](HaloProblem& p) { p.owned.clear(); }, "1 arrays and 0 owned boxes"));
  EXPECT_TRUE(refuses([](HaloProblem& p) { --p.arrays[0].box.upper[1]; }, "not within its box"));
  EXPECT_TRUE(refuses([](HaloProblem& p) { --p.owned[0].upper[1]; }, "leave a gap"));
  EXPECT_TRUE(refuses([](HaloProblem& p) { p.arrays[0].box.lower = {0, -200, -200}; }, "periodic images"));
  EXPECT_TRUE(refuses([](HaloProblem& p) { p.arrays[0].box.lower[0] = INT64_MIN; }, "within 2^32 of zero"));
  static constexpr Index far = Index{1} << 32;
  EXPECT_TRUE(refuses([](HaloProblem& p) { p.arrays[0].box = {{-far, -far, 0}, {far, far, 0}}; },
                      "2^31 - 1 points on an axis"));
  EXPECT_TRUE(refuses([](HaloProblem& p) { p.arrays[0].strides = {4, 1, 1}; }, "would share memory"));
}

TEST(UnitHalo, GhostsOnAllSidesAreAddedInOneStep) {
  const planner::HaloTask task{.size = {8, 8, 8},
                               .stored = {{{-2, -2, -2, 0}, {11, 11, 11, 1}}},
                               .owned = {{{}, {8, 8, 8, 1}}},
                               .periodic = {true, true, true}};
  const planner::Schedule schedule =
      make_halo_schedule(task, Direction::backward, planner::Machine({1}),
                         rank_of({.parts_per_rank = {1}}, 0), {{169, 13, 1, 1}});
  ASSERT_EQ(schedule.steps.size(), 1);
  EXPECT_EQ(schedule.steps[0].loads.size(), 26);
}

TEST(UnitHalo, TheCheckerFindsNoFaultOnInventedMachines) {
  for (int seed = 0; seed < seeds(100) && !HasFailure(); ++seed) {
    HaloCase problem(8 * seed + 1, 1 + seed % 5);
    problem.options.mpi_route = static_cast<MpiRoute>(1 + seed % 3);
    const Network network = Network::random(seed);
    const planner::Machine machine = network.with_endpoints(planner::Machine(problem.parts_per_rank));
    planner::HaloTask task{problem.size, problem.element, {}, {}, problem.periodic};
    for (const Layout& array : problem.spectrum)
      task.stored.push_back(planner::block_of(array.box, problem.batch));
    for (const Layout& owned : problem.field)
      task.owned.push_back(planner::block_of(owned.box, problem.batch));
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      std::vector<planner::Rank> ranks;
      std::vector<planner::Schedule> schedules;
      for (int rank = 0; rank < machine.ranks(); ++rank) {
        std::vector<Coordinates> strides;
        for (int part = machine.first_part(rank); part < machine.first_part(rank + 1); ++part)
          strides.push_back(planner::strides_of(problem.spectrum[part]));
        schedules.push_back(make_halo_schedule(task, direction, machine,
                                               ranks.emplace_back(rank_of(problem, rank, network)), strides));
      }
      EXPECT_EQ(error_of([&] { check(schedules, machine, ranks, {}); }), "no error") << to_string(problem);
    }
  }
}

}  // namespace
}  // namespace hyfft::test::halo_tests
