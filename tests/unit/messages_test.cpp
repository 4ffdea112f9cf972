// How many messages the planner writes between ranks, where they lie, and what it takes to get them there.
#include <algorithm>
#include <map>
#include <string_view>

#include "framework/planner/halo.hpp"
#include "tests/support/invented.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::messages_units {
namespace {

using planner::Schedule;
using planner::Step;

constexpr std::array directions{Direction::forward, Direction::backward};

// On 8 nodes of 8 parts, the packed blocks of one chunk have 16 KiB.
Case slabs(const std::vector<int>& parts_per_rank, MpiRoute route = MpiRoute::direct, int chunks = 2) {
  Case problem{.size = {256, 256, 256},
               .element = Element::complex32,
               .parts_per_rank = parts_per_rank,
               .options = {.chunks = chunks, .mpi_route = route}};
  problem.field = even_boxes(problem.size, {problem.parts(), 1, 1});
  problem.spectrum = even_boxes(problem.size, {1, problem.parts(), 1});
  return problem;
}

/// The first rank's schedule, once all have been proved.
Schedule schedule_of(const Case& problem, Direction direction, const Network& network = {}) {
  const Invented plan(problem, direction, {}, network);
  EXPECT_EQ(error_of([&] { plan.check(); }), "no error") << to_string(problem);
  return plan.schedules[0];
}

Index count_steps(const Schedule& schedule, std::string_view name) {
  return std::ranges::count(schedule.steps, name, &Step::name);
}

Index count_copy_kernels(const Schedule& schedule) {
  return count_steps(schedule, "pack") + count_steps(schedule, "unpack");
}

/// For each part that holds any, the bytes of its sends or of its receives.
std::map<int, Index> bytes_by_part(const Schedule& schedule, Step::Kind kind) {
  std::map<int, Index> bytes;
  for (const Step& step : schedule.steps) {
    if (step.kind == kind) bytes[step.part] += schedule.bytes_of(step.packed_blocks());
  }
  return bytes;
}

TEST(UnitMessages, EachPeerGetsOneOrAsManyAsThereAreLinksForIt) {
  for (const auto& [nodes, parts, messages] : {std::array{2, 8, 8}, {3, 8, 8}, {4, 8, 6}, {8, 4, 7}}) {
    for (const MpiRoute route : {MpiRoute::direct, MpiRoute::gateway, MpiRoute::staged}) {
      const Schedule schedule = schedule_of(slabs(std::vector(nodes, parts), route), Direction::forward);
      EXPECT_EQ(count_steps(schedule, "send"), 2 * messages) << nodes << " nodes of " << parts;
      EXPECT_EQ(count_steps(schedule, "receive"), 2 * messages);
    }
  }
}

TEST(UnitMessages, ASenderCutsByItsOwnPartsAndPeers) {
  const Schedule schedule = schedule_of(slabs({8, 2, 6}), Direction::forward);
  EXPECT_EQ(count_steps(schedule, "send"), 2 * (4 + 4));
  EXPECT_EQ(count_steps(schedule, "receive"), 2 * (1 + 3));
}

TEST(UnitMessages, SmallOnesAreNotCut) {
  const Case problem{.size = {16, 16, 16}, .parts_per_rank = {8, 8}};
  EXPECT_EQ(count_steps(schedule_of(problem, Direction::forward), "send"), 1);
}

// With three peers, six links are busy in each chunk.
TEST(UnitMessages, EveryLinkCarriesItsShareAtBothEnds) {
  for (const int nodes : {2, 4}) {
    for (const Direction direction : directions) {
      Case problem = slabs(std::vector(nodes, 8), MpiRoute::direct, 8);
      problem.size = {512, 512, 64};
      problem.field = even_boxes(problem.size, {8 * nodes, 1, 1});
      problem.spectrum = even_boxes(problem.size, {1, 8 * nodes, 1});
      const Schedule schedule = schedule_of(problem, direction);
      for (const Step::Kind kind : {Step::Kind::send, Step::Kind::receive}) {
        const std::map<int, Index> by_part = bytes_by_part(schedule, kind);
        EXPECT_EQ(by_part.size(), 8);
        for (const auto& [part, bytes] : by_part)
          EXPECT_EQ(bytes, by_part.begin()->second) << nodes << " nodes";
      }
    }
  }
}

TEST(UnitMessages, TheGatewayHoldsThemAll) {
  const Schedule schedule = schedule_of(slabs({4, 4}, MpiRoute::gateway), Direction::forward);
  EXPECT_EQ(bytes_by_part(schedule, Step::Kind::send).size(), 1);
}

TEST(UnitMessages, StagingTakesOneTransferForEachPartOfAMessageAndNoKernel) {
  for (const Direction direction : directions) {
    const Schedule schedule = schedule_of(slabs(std::vector(8, 8), MpiRoute::staged), direction);
    EXPECT_EQ(count_steps(schedule, "to staging"), 8 * count_steps(schedule, "send"));
    EXPECT_EQ(count_steps(schedule, "from staging"), 8 * count_steps(schedule, "receive"));
    EXPECT_EQ(count_copy_kernels(schedule), 0);
  }
}

TEST(UnitMessages, JoiningOnTheDirectRouteTakesOneKernelForEachPartAndChunk) {
  for (const Direction direction : directions) {
    const Schedule schedule = schedule_of(slabs(std::vector(8, 8)), direction);
    EXPECT_EQ(count_copy_kernels(schedule), 8 * 2);
    EXPECT_EQ(std::ranges::count(schedule.steps, Step::Kind::transfer, &Step::kind), 0);
  }
}

TEST(UnitMessages, NoneIsCopiedOnRanksOfOnePartOrBetweenTwoNodesWithOneChunk) {
  for (const Direction direction : directions) {
    EXPECT_EQ(count_copy_kernels(schedule_of(slabs(std::vector(16, 1)), direction)), 0);
    EXPECT_EQ(count_copy_kernels(schedule_of(slabs({8, 8}), direction, {.parts_per_endpoint = 1})), 0);
    EXPECT_EQ(count_copy_kernels(schedule_of(slabs({8, 8}, MpiRoute::direct, 1), direction)), 0);
  }
}

// Each of two nodes has half of the slabs of a periodic grid, so two of its four parts have ghosts of the
// other.
TEST(UnitMessages, AHaloIsCutForTheLinksOfThePartsThatHaveData) {
  const planner::Machine machine({4, 4});
  planner::HaloTask task{.size = {64, 256, 256}, .periodic = {true, true, true}};
  for (const Layout& slab : even_boxes(task.size, {8, 1, 1})) {
    Block box = task.owned.emplace_back(planner::block_of(slab.box));
    --box.lower[0];
    ++box.upper[0];
    task.stored.push_back(box);
  }
  const std::vector strides(4, dense_strides(task.stored[0], c_order));
  for (const Direction direction : directions) {
    const Schedule schedule =
        make_halo_schedule(task, direction, machine, rank_of(slabs({4, 4}), 0), strides);
    constexpr Index face = Index{256} * 256 * sizeof(float);
    EXPECT_EQ(bytes_by_part(schedule, Step::Kind::send), (std::map<int, Index>{{0, face}, {3, face}}));
  }
}

}  // namespace
}  // namespace hyfft::test::messages_units
