// The planner on invented machines, proved by the checker.
#include <algorithm>

#include "tests/support/invented.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::planner_units {
namespace {

using planner::Step;

constexpr std::array routes{MpiRoute::direct, MpiRoute::gateway, MpiRoute::staged};

void expect_proved(const Case& problem, const Network& network = {}) {
  for (const Direction direction : {Direction::forward, Direction::backward}) {
    EXPECT_EQ(error_of([&] { Invented(problem, direction, {}, network).check(); }), "no error")
        << (direction == Direction::forward ? "forward, " : "backward, ") << to_string(problem);
  }
}

Case on_nodes(int nodes, int parts, const Index3& size, Element element = Element::complex32) {
  return {.size = size, .element = element, .parts_per_rank = std::vector<int>(nodes, parts)};
}

Case cut(Case problem, const Index3& field, const Index3& spectrum) {
  problem.field = even_boxes(problem.size, field);
  problem.spectrum = even_boxes(problem.spectrum_size(), spectrum);
  return problem;
}

Index exchanges(const Case& problem) {
  return std::ssize(Invented(problem, Direction::forward).decomposition.stages) - 1;
}

/// How many times copy kernels move the whole spectrum.
double copy_passes(const Case& problem, Direction direction) {
  Index bytes = 0;
  for (const planner::Schedule& schedule : Invented(problem, direction).schedules) {
    for (const Step& step : schedule.steps) {
      if (step.kind != Step::Kind::compute || step.has_operation()) continue;
      for (const planner::Region& load : step.loads) bytes += schedule.bytes_of(load);
    }
  }
  return static_cast<double>(bytes) / static_cast<double>(Box{{}, problem.spectrum_size()}.volume() *
                                                          size_of(complex_of(problem.element)));
}

TEST(UnitPlanner, RandomProblemsAreProved) {
  for (int seed = 0; seed < seeds(4000) && !HasFailure(); ++seed) {
    Case problem = random_case(seed, 1 + seed % 5, seed % 2 == 0 ? 12 : 60);
    problem.options.mpi_route = routes[seed % routes.size()];
    if (seed % 7 < 2) problem.wire = Wire::narrow;
    expect_proved(problem, Network::random(seed));
  }
}

TEST(UnitPlanner, RandomConvolutionsAreProved) {
  for (int seed = 0; seed < seeds(2000) && !HasFailure(); ++seed) {
    Case problem = random_convolution(seed, 1 + seed % 5, seed % 2 == 0 ? 12 : 60);
    problem.options.mpi_route = routes[seed % routes.size()];
    if (seed % 7 < 2) problem.wire = Wire::narrow;
    EXPECT_EQ(error_of([&] { Invented(problem, Direction::forward, {}, Network::random(seed)).check(); }),
              "no error")
        << to_string(problem);
  }
}

TEST(UnitPlanner, RandomLinesAreProved) {
  for (int seed = 0; seed < seeds(1000) && !HasFailure(); ++seed) {
    Case problem = random_line(seed, 1 + seed % 5, seed % 2 == 0 ? 100 : 100000);
    problem.options.mpi_route = routes[seed % routes.size()];
    if (seed % 7 < 2) problem.wire = Wire::narrow;
    expect_proved(problem, Network::random(seed));
  }
}

TEST(UnitPlanner, ALineOn8NodesOf8IsProved) {
  const Case problem = on_nodes(8, 8, {1, 1, 30'000'007 * 3});
  expect_proved(cut(problem, {1, 1, 64}, {1, 1, 64}));
}

TEST(UnitPlanner, ATransposedLineIsOneCopyAndTwoTransforms) {
  Case problem = on_nodes(1, 4, {1, 1, 1 << 26});
  problem.transposes_1d = true;
  EXPECT_EQ(exchanges(problem), 2);
  EXPECT_EQ(copy_passes(problem, Direction::forward), 1);
  EXPECT_EQ(copy_passes(problem, Direction::backward), 1);
}

TEST(UnitPlanner, AConvolutionSkipsASpectrumThatLiesBeyondTheLastTransform) {
  Case problem = cut(on_nodes(1, 4, {32, 32, 32}), {4, 1, 1}, {4, 1, 1});
  const Index one_way = Invented(problem, Direction::forward).schedules[0].exchanged_bytes;
  problem.multipliers = {Multiplier::real};
  EXPECT_EQ(Invented(problem, Direction::forward).schedules[0].exchanged_bytes, one_way);
}

TEST(UnitPlanner, SlabsOn64NodesOf8AreProved) {
  expect_proved(on_nodes(64, 8, {1024, 1024, 1024}, Element::real32));
}

TEST(UnitPlanner, PencilsAndBricksOn64NodesOf8AreProvedOnEveryRoute) {
  Case problem = on_nodes(64, 8, {250, 200, 243}, Element::real64);
  problem.scaling = Scaling::backward;
  for (const MpiRoute route : routes) {
    problem.options = {.chunks = 4, .peer = Peer::automatic, .mpi_route = route};
    problem.in_place = route == MpiRoute::gateway;
    expect_proved(route == MpiRoute::direct ? cut(problem, {8, 8, 8}, {8, 8, 8})
                                            : cut(problem, {32, 16, 1}, {1, 32, 16}));
  }
}

TEST(UnitPlanner, UnevenNodesAreProved) {
  for (const MpiRoute route : routes) {
    expect_proved({.size = {97, 64, 50},
                   .parts_per_rank = {8, 1, 3, 4, 7, 2},
                   .options = {.chunks = 5, .peer = Peer::automatic, .mpi_route = route}});
  }
}

TEST(UnitPlanner, EveryNumberOfRanksTo64Plans) {
  for (int nodes = 1; nodes <= 64; ++nodes) expect_proved(on_nodes(nodes, 1, {256, 256, 256}));
}

TEST(UnitPlanner, TakesTheFewestExchanges) {
  const Case four = on_nodes(2, 2, {32, 32, 32});
  EXPECT_EQ(exchanges(on_nodes(1, 1, {32, 32, 32})), 0);
  EXPECT_EQ(exchanges(four), 1);
  EXPECT_EQ(exchanges(cut(four, {4, 1, 1}, {1, 4, 1})), 1);
  EXPECT_EQ(exchanges(cut(four, {2, 2, 1}, {1, 1, 4})), 1);
  EXPECT_EQ(exchanges(cut(four, {4, 1, 1}, {4, 1, 1})), 2);
  EXPECT_EQ(exchanges(cut(four, {2, 2, 1}, {1, 2, 2})), 2);
  EXPECT_EQ(exchanges(cut(on_nodes(2, 4, {32, 32, 32}), {2, 2, 2}, {2, 2, 2})), 3);

  Case pencils_then_open = cut(four, {2, 2, 1}, {1, 1, 1});
  pencils_then_open.spectrum.clear();
  EXPECT_EQ(exchanges(pencils_then_open), 1);
}

TEST(UnitPlanner, AnAxisOfKindNoneIsCutWithNoExchange) {
  Case problem = on_nodes(2, 2, {32, 32, 32}, Element::real32);
  problem.kinds[1] = Kind::none;
  const Invented plan(problem, Direction::forward);
  ASSERT_EQ(plan.decomposition.stages.size(), 1);
  EXPECT_TRUE(std::ranges::none_of(plan.decomposition.stages[0].before.boxes, &Block::empty));
  EXPECT_EQ(exchanges(cut(problem, {1, 4, 1}, {1, 4, 1})), 0);
}

TEST(UnitPlanner, TwoPartsShareAPlaneOfOddSides) { EXPECT_EQ(exchanges(on_nodes(1, 2, {1, 33, 33})), 1); }

TEST(UnitPlanner, AllPartsShareARealPlane) {
  const Invented plan(on_nodes(1, 4, {1, 512, 512}, Element::real32), Direction::forward);
  for (const planner::Stage& stage : plan.decomposition.stages)
    EXPECT_TRUE(std::ranges::none_of(stage.before.boxes, &Block::empty));
}

TEST(UnitPlanner, ChoosesPencilsWhenSlabsWouldIdleHalfTheParts) {
  const Invented plan(on_nodes(16, 4, {16, 16, 16}), Direction::forward);
  ASSERT_EQ(plan.decomposition.stages.size(), 3);
  for (const planner::Stage& stage : plan.decomposition.stages) {
    EXPECT_TRUE(std::ranges::none_of(stage.before.boxes, &Block::empty));
  }
}

TEST(UnitPlanner, WholeAxesAreTransformedTogether) {
  const Invented plan(on_nodes(1, 1, {8, 8, 8}, Element::real32), Direction::forward);
  ASSERT_EQ(plan.schedules[0].steps.size(), 1);
  EXPECT_EQ(plan.schedules[0].steps[0].axes.count(), 3);
}

TEST(UnitPlanner, ASpectrumIsKeptUnlessItMayBeOverwritten) {
  Case problem = on_nodes(1, 1, {8, 8, 8}, Element::real32);
  for (const bool overwrite : {false, true}) {
    problem.overwrite_input = overwrite;
    const planner::Schedule schedule = Invented(problem, Direction::backward).schedules[0];
    EXPECT_EQ(schedule.shape(schedule.steps.at(0)).load.is_workspace, overwrite);
  }
}

TEST(UnitPlanner, SlabsHaveNoCopyStepsEvenWhenScaledOrAcrossRanks) {
  for (const Element element : {Element::complex32, Element::real32}) {
    for (const int nodes : {1, 2, 4}) {
      Case problem = on_nodes(nodes, 4 / nodes, {512, 512, 512}, element);
      problem.scaling = Scaling::backward;
      problem.options.chunks = nodes == 2 ? 1 : 8;  // see `UnitMessages` for more chunks
      EXPECT_EQ(copy_passes(problem, Direction::forward), 0);
      EXPECT_EQ(copy_passes(problem, Direction::backward), 0);
      problem.multipliers = {Multiplier::real, Multiplier::complex};
      EXPECT_EQ(copy_passes(problem, Direction::forward), 0);
    }
  }
}

TEST(UnitPlanner, MessagesStartBeforeCopiesWithinTheRank) {
  Case problem = on_nodes(2, 2, {64, 64, 64});
  problem.options.peer = Peer::copy;
  const Invented plan(problem, Direction::forward);
  const std::vector<Step>& steps = plan.schedules[0].steps;
  const auto copy = std::ranges::find(steps, std::string_view("copy to peer"), &Step::name);
  ASSERT_NE(copy, steps.end());
  EXPECT_LT(std::ranges::find(steps, Step::Kind::send, &Step::kind), copy);
}

TEST(UnitPlanner, CountsBytesPast32Bits) {
  const Invented plan(on_nodes(1, 1, {2048, 1024, 1024}), Direction::forward);
  EXPECT_EQ(plan.schedules[0].buffer_of(plan.schedules[0].outputs[0]).bytes, Index{1} << 34);
}

}  // namespace
}  // namespace hyfft::test::planner_units
