// The cost model: its files, its prices, and the choices that it makes.
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>

#include "framework/model/decision.hpp"
#include "framework/model/simulation.hpp"
#include "framework/planner/history.hpp"
#include "tests/support/invented.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::model_units {
namespace {

using model::Hardware;

/// Time goes to bytes alone: 1 GB/s in memory, and no limit on any link.
constexpr Hardware plain{.memory_rate = 1e9,
                         .cache_bytes = 0,
                         .peer_rate = 1e18,
                         .host_rate = 1e18,
                         .network_rate = 1e18,
                         .pass_ratio = 1,
                         .ragged_ratio = 1,
                         .kernel_seconds = 0,
                         .launch_seconds = 0,
                         .event_seconds = 0,
                         .wait_seconds = 0,
                         .message_seconds = 0,
                         .network_seconds = 0,
                         .graph_seconds = 0,
                         .graph_part_seconds = 0,
                         .barrier_seconds = 0};

Case cube(Index side, int nodes, int parts, int chunks = 0) {
  return {.size = {side, side, side},
          .element = Element::complex32,
          .parts_per_rank = std::vector(nodes, parts),
          .options = {.chunks = chunks}};
}

/// The case's ranks are IPC groups. `members` are the ranks of each, by their numbers of parts.
double seconds_of(const Case& problem, const Hardware& hardware, std::vector<int> members = {}) {
  const Invented plan(problem, Direction::forward);
  if (members.empty()) members = {plan.machine.parts_of(0)};
  return simulate(plan.schedules[0], hardware, planner::Machine(members), plan.machine.ranks());
}

// Of 128^3 on four parts, whose rows fill whole lines. Its planes have 14 bits, and so take 1.4 passes. Its
// columns take one.
constexpr double share = 128 * 128 * 32 * 8;
constexpr double pass = 2 * share / plain.memory_rate;

TEST(UnitModel, TenBitsOfATransformAreAPassAndColumnsAddTwo) {
  EXPECT_NEAR(seconds_of(cube(128, 1, 1), plain), 2.1 * 4 * pass, 1e-9);
  EXPECT_NEAR(seconds_of(cube(128, 1, 4), plain), (1.4 + 1) * pass, 1e-9);
  EXPECT_NEAR(seconds_of(cube(1024, 1, 4, 1), plain), (2 + 1.2) * 512 * pass, 1e-9);
  Hardware shared = plain;
  shared.is_one_gpu = true;
  EXPECT_NEAR(seconds_of(cube(128, 1, 4), shared), 4 * (1.4 + 1) * pass, 1e-9);
}

TEST(UnitModel, AConvolutionTurnsBackWithinItsLastPass) {
  Case convolution = cube(128, 1, 4);
  convolution.multipliers = {Multiplier::complex};
  constexpr double multiplier = 0.5;  // it is loaded and not stored
  EXPECT_NEAR(seconds_of(convolution, plain), (1.4 + 1.75 + multiplier + 1.4) * pass, 1e-9);
  convolution.multipliers.push_back(Multiplier::complex);
  EXPECT_NEAR(seconds_of(convolution, plain), (1.4 + 2 * (1.75 + multiplier + 1.4)) * pass, 1e-9);
}

TEST(UnitModel, APassTakesAtLeastTwoOfTheShortestKernels) {
  Hardware hardware = plain;
  hardware.kernel_seconds = 1;
  EXPECT_NEAR(seconds_of(cube(128, 1, 1), hardware), 2.1 * (4 * pass + 2), 1e-9);
  EXPECT_NEAR(seconds_of(cube(512, 1, 1), hardware), 2.7 * (256 * pass + 2), 1e-9);
}

TEST(UnitModel, TheKernelThatReachesPeersTakesTheLongerOfMemoryAndLink) {
  Hardware slow = plain;
  slow.peer_rate = 1e8;
  EXPECT_NEAR(seconds_of(cube(128, 1, 4), slow), 1.4 * pass + 0.75 * share / slow.peer_rate, 1e-9);
}

TEST(UnitModel, ChunksHideTheNetworkAndStagingAddsTheHostLink) {
  Hardware slow = plain;
  slow.network_rate = 1e8;
  slow.gpus_per_node = 1;
  const double wire = 0.75 * share / slow.network_rate;
  EXPECT_NEAR(seconds_of(cube(128, 4, 1, 1), slow), 1.4 * pass + wire + pass, 1e-9);
  EXPECT_NEAR(seconds_of(cube(128, 4, 1, 4), slow), 1.4 * pass / 4 + wire + pass, 1e-9);

  Case staged = cube(128, 2, 1, 1);
  staged.options.mpi_route = MpiRoute::staged;
  slow.host_rate = 5e8;
  EXPECT_NEAR(seconds_of(staged, slow),
              2 * 2.4 * pass + share / slow.network_rate + 2 * share / slow.host_rate, 1e-9);
}

// Of 100^3, whose rows have 800 bytes.
constexpr double rows = 2 * 100 * 100;  // loaded and stored
double passes_of_100_cubed() { return std::log2(1e6) / 10; }

TEST(UnitModel, ARowThatDoesNotFillItsLinesCostsOneMore) {
  EXPECT_NEAR(seconds_of(cube(100, 1, 1), plain),
              passes_of_100_cubed() * rows * (800 + 128) / plain.memory_rate, 1e-9);
}

TEST(UnitModel, AStepsFirstPassHasItsRatioAndNoHelpFromTheCache) {
  Hardware hardware = plain;
  hardware.pass_ratio = 1.5;
  hardware.ragged_ratio = 2;
  EXPECT_NEAR(seconds_of(cube(128, 1, 4), hardware), (1.5 + 0.4 + 1.5) * pass, 1e-9);
  EXPECT_NEAR(seconds_of(cube(100, 1, 1), hardware),
              rows * (2 * 800 + (passes_of_100_cubed() - 1) * (800 + 128)) / plain.memory_rate, 1e-9);
  hardware.cache_bytes = 1e9;
  hardware.cache_rate = 4 * plain.memory_rate;
  EXPECT_NEAR(seconds_of(cube(128, 1, 4), hardware), (1.5 + 0.1 + 1.5) * pass, 1e-9);
}

TEST(UnitModel, ARankWithOneGpuHasOneThreadForLaunchesAndMessages) {
  Hardware hardware = plain;
  hardware.memory_rate = 1e18;
  hardware.launch_seconds = hardware.message_seconds = 1;
  const auto busy_seconds = [](const Case& problem) {
    constexpr double between_calls = 6;
    return between_calls +
           static_cast<double>(Invented(problem, Direction::forward).schedules[0].steps.size());
  };
  EXPECT_NEAR(seconds_of(cube(80, 2, 1, 5), hardware), busy_seconds(cube(80, 2, 1, 5)), 1e-6);
  EXPECT_LT(seconds_of(cube(80, 2, 2, 5), hardware), busy_seconds(cube(80, 2, 2, 5)));
}

TEST(UnitModel, EachRankOfANodeHasItsOwnThreadAndItsOwnCards) {
  Hardware hardware = plain;
  hardware.memory_rate = 1e18;
  hardware.gpus_per_node = hardware.cards_per_node = 4;
  hardware.network_rate = 1e8;
  Case problem = cube(128, 2, 4, 1);
  problem.options.mpi_route = MpiRoute::staged;
  const double wire = share / hardware.network_rate;  // a node sends a quarter of the grid
  EXPECT_NEAR(seconds_of(problem, hardware), 4 * wire, 1e-9);
  hardware.cards_per_rank = 2;
  EXPECT_NEAR(seconds_of(problem, hardware), 2 * wire, 1e-9);
  EXPECT_NEAR(seconds_of(problem, hardware, {1, 1, 1, 1}), wire, 1e-9);

  hardware.network_rate = 1e18;
  hardware.message_seconds = 1;
  EXPECT_NEAR(seconds_of(problem, hardware), 4 * seconds_of(problem, hardware, {1, 1, 1, 1}), 1e-6);
}

// With no poll among the 63 sends, the first receive would start after all of them, not after eight.
TEST(UnitModel, ReceivesStartWhileSendsAreStillBeingPosted) {
  Hardware hardware = plain;
  hardware.memory_rate = 1e18;
  hardware.gpus_per_node = 1;
  hardware.message_seconds = 1;
  hardware.network_rate = 512.0 / 4;  // a message takes 4 s
  EXPECT_NEAR(seconds_of(cube(64, 64, 1, 1), hardware), 63 * 4 + 10, 1e-6);
}

TEST(UnitModel, ASmallCallWithinANodeIsOneGraphAndALargeOneIsNot) {
  Hardware hardware = plain;
  hardware.memory_rate = 1e18;
  hardware.launch_seconds = 100;
  hardware.graph_seconds = 5;
  hardware.graph_part_seconds = 1;
  EXPECT_NEAR(seconds_of(cube(80, 1, 4), hardware), 5 + 4, 1e-6);
  EXPECT_NEAR(seconds_of(cube(80, 1, 4), hardware, {2, 2}), 5 + 2, 1e-6);
  EXPECT_NEAR(seconds_of(cube(320, 1, 4, 1), hardware), 5 + 4, 1e-6);
  EXPECT_GE(seconds_of(cube(324, 1, 4, 1), hardware), 2 * 100);
  EXPECT_GE(seconds_of(cube(80, 2, 2), hardware), 2 * 100);
}

TEST(UnitModel, RanksOfANodeMeetAtABarrierAtTheStartAndAtTheExchange) {
  Hardware hardware = plain;
  hardware.barrier_seconds = 1;
  EXPECT_NEAR(seconds_of(cube(128, 1, 4), hardware), 2.4 * pass, 1e-9);
  EXPECT_NEAR(seconds_of(cube(128, 1, 4), hardware, {1, 1, 1, 1}), 2.4 * pass + 2, 1e-9);
  const Case large = cube(400, 1, 4, 1);
  EXPECT_NEAR(seconds_of(large, hardware, {1, 1, 1, 1}), seconds_of(large, hardware) + 2, 1e-9);
}

TEST(UnitModel, PartsOfOneRankWaitForEachOtherBesideTheBarriers) {
  Hardware hardware = plain;
  hardware.barrier_seconds = 1;
  hardware.wait_seconds = 10;
  EXPECT_NEAR(seconds_of(cube(128, 1, 4), hardware, {1, 1, 1, 1}), 2.4 * pass + 2, 1e-9);
  EXPECT_NEAR(seconds_of(cube(128, 1, 4), hardware, {2, 2}), 2.4 * pass + 2 * 11, 1e-9);
}

/// A task with open sides, and what the model makes of it.
struct Estimate {
  planner::Machine machine;
  planner::Task task;
  std::vector<planner::Decomposition> decompositions;
  model::Topology topology;

  Estimate(const Case& problem, const Hardware& hardware)
      : machine(problem.parts_per_rank),
        task(Invented(problem, Direction::forward).task),
        decompositions(list_decompositions(task, machine)),
        topology(
            model::Topology{.nodes = machine, .ranks = machine, .hardware = hardware}.with_best_links()) {}

  [[nodiscard]] model::Candidate chosen() const {
    return model::Estimator(topology).choose(task, decompositions);
  }
  [[nodiscard]] model::DecompositionChoice choice() const { return chosen().choice; }
};

TEST(UnitModel, CostlyMessagesFavourPencilsOverSlabs) {
  const auto stages = [](const Hardware& hardware) {
    const Estimate estimate(cube(128, 16, 1), hardware);
    return choose_decomposition(estimate.task, estimate.decompositions[0], estimate.topology).stages.size();
  };
  EXPECT_EQ(stages({.message_seconds = 1e-8}), 2);
  EXPECT_EQ(stages({.message_seconds = 1e-4}), 3);
}

TEST(UnitModel, ChunksAreAsManyAsLatencyAllows) {
  const auto chunks = [](double kernel_seconds) {
    Hardware hardware = plain;
    hardware.gpus_per_node = 1;
    hardware.network_rate = 2e8;
    hardware.kernel_seconds = kernel_seconds;
    return Estimate(cube(256, 4, 1), hardware).choice().cut.chunks;
  };
  EXPECT_GT(chunks(0), chunks(1));
}

TEST(UnitModel, OneRankKeepsItsMeasuredChoices) {
  for (const Index side : {128, 256, 512, 1024}) {
    const Estimate estimate(cube(side, 1, 4), {});
    EXPECT_EQ(estimate.choice().cut, usual_cut(estimate.decompositions[0], {}, estimate.machine)) << side;
  }
}

// If the last stage is cut, its loads from peers run while messages fly. That gains only if they have two
// links.
TEST(UnitModel, MessagesWithinANodeShareTheLinkOfTheKernels) {
  Hardware hardware = model::one_generic_node;
  EXPECT_EQ(Estimate(cube(512, 2, 2), hardware).choice().cut.first, 0);
  hardware.messages_take_peer_link = false;
  EXPECT_EQ(Estimate(cube(512, 2, 2), hardware).choice().cut.first, 1);
}

TEST(UnitModel, WorkspaceGrowsToThreePercentOfMemoryOnlyForAGainAndNeverPastItsLimit) {
  const auto chosen = [](double message_seconds, Index memory_bytes, Index limit = 0) {
    Estimate estimate(cube(640, 4, 2), {.gpus_per_node = 2, .message_seconds = message_seconds});
    estimate.decompositions.resize(1);
    estimate.topology.memory_bytes = memory_bytes;
    estimate.topology.workspace_limit = limit;
    return estimate.chosen();
  };
  constexpr double costly = 1e-2;
  constexpr Index plenty = Index{1} << 40;
  const model::Candidate frugal = chosen(costly, 0);
  const model::Candidate fast = chosen(costly, plenty);
  EXPECT_LT(fast.seconds, 0.5 * frugal.seconds);
  EXPECT_GT(fast.workspace_bytes, frugal.workspace_bytes);
  EXPECT_EQ(chosen(costly, fast.workspace_bytes * 34).workspace_bytes, fast.workspace_bytes);
  EXPECT_LT(chosen(costly, fast.workspace_bytes * 33).workspace_bytes, fast.workspace_bytes);
  EXPECT_LT(chosen(costly, plenty, fast.workspace_bytes - 1).workspace_bytes, fast.workspace_bytes);
  EXPECT_FALSE(chosen(1e-9, plenty).needs_allowance);
}

TEST(UnitModel, ADecisionObeysItsOverridesAndGivesWayToAWorkspaceLimit) {
  const Estimate estimate(cube(64, 4, 1), {});
  const planner::Decomposition& usual = estimate.decompositions.front();
  const model::Topology& topology = estimate.topology;
  const model::Overrides overrides{
      .chunks = 2, .stages = name_of(estimate.decompositions.back()), .first_cut = 1};
  std::optional decision = decide(estimate.task, usual, topology, overrides);
  EXPECT_EQ(name_of(decision.value().forward), overrides.stages);
  EXPECT_EQ(decision.value().forward.stages[1].chunks, 2);
  decision = with_less_workspace(decision.value(), topology, overrides);
  EXPECT_EQ(decision.value().forward.stages[1].chunks, 4);
  for (int tries = 0; decision && tries < 10; ++tries)
    decision = with_less_workspace(*decision, topology, overrides);
  EXPECT_FALSE(decision.has_value());
  EXPECT_TRUE(
      says(error_of([&] { decide(estimate.task, usual, topology, {.stages = "9:9"}); }), "no stages '9:9'"));
}

TEST(UnitModel, AnyDecompositionWithAnyCutIsProved) {
  for (int seed = 0; seed < seeds(90) && !HasFailure(); ++seed) {
    Case problem =
        seed % 3 == 0 ? random_convolution(seed, 2 + seed % 4, 30) : random_case(seed, 2 + seed % 4, 30);
    if (seed % 2 == 0) {
      problem.field = problem.spectrum = {};
      problem.computing_parts = std::nullopt;
    }
    const Invented usual(problem, Direction::forward);
    const auto last = static_cast<int>(list_decompositions(usual.task, usual.machine).size()) - 1;
    const model::DecompositionChoice other{last, {usual.decomposition.stages[0].is_cut ? 1 : 0, 3}};
    for (const Direction direction : {Direction::forward, Direction::backward})
      EXPECT_EQ(error_of([&] { Invented(problem, direction, other).check(); }), "no error")
          << to_string(problem);
  }
}

TEST(UnitHistory, FindsEveryConflictBackToAWriteThatCoversIt) {
  const auto bytes = [](Index begin, Index end, bool writes) {
    return planner::Access{{0, planner::block_of({{0, 0, begin}, {1, 1, end}})}, 0, begin, end, writes};
  };
  planner::History history;
  for (int i = 0; i < 100; ++i) history.add(bytes(i, i + 1, true), i);
  history.add(bytes(10, 20, true), 100);
  history.add(bytes(0, 100, false), 101);
  const auto conflicts = [&](const planner::Access& access) {
    std::vector<int> tags;
    history.find_conflicts(access, tags);
    return tags;
  };
  EXPECT_EQ(conflicts(bytes(63, 65, false)), (std::vector{64, 63}));
  EXPECT_EQ(conflicts(bytes(12, 14, true)), (std::vector{101, 100}));
  EXPECT_EQ(conflicts(bytes(19, 21, false)), (std::vector{100, 20, 19}));
}

constexpr std::string_view least_keys =
    R"("gpus_per_node": 2, "memory_gb": 40, "memory_gb_per_s": 1e3, "host_gb_per_s": 32)";

std::string with_keys(std::string_view more) {
  return fmt::format(R"({{"hyfft_machine": 1, {}{}}})", least_keys, more);
}

TEST(UnitMachineFile, TakesWhatEditorsWrite) {
  const Hardware hardware = model::parse_hardware(
      "\xEF\xBB\xBF// ours\r\n" + with_keys(",\r\n\"Nodes\": 3.0, \"KERNEL_US\": 4, \"pass_ratio\": 1.25") +
      "\r\n");
  EXPECT_EQ(hardware.nodes, 3);
  EXPECT_DOUBLE_EQ(hardware.kernel_seconds, 4e-6);
  EXPECT_DOUBLE_EQ(hardware.memory_rate, 1e12);
  EXPECT_DOUBLE_EQ(hardware.launch_seconds, Hardware{}.launch_seconds);
  EXPECT_DOUBLE_EQ(hardware.pass_ratio, 1.25);
  EXPECT_DOUBLE_EQ(hardware.ragged_ratio, Hardware{}.ragged_ratio);
  EXPECT_EQ(hardware.network_rate, 0);
  EXPECT_DOUBLE_EQ(hardware.message_seconds, 4e-6);
  EXPECT_EQ(model::parse_hardware(with_keys(R"(, "cards_per_node": 4)")).cards_per_rank, 4);
}

TEST(UnitMachineFile, ErrorsNameTheCause) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {"", "not JSON"},
           {with_keys(","), "line 1"},
           {"7", "no JSON object"},
           {R"({"hyfft_machine": 2, "future": 1})", "is 2, but this hyfft reads version 1"},
           {R"({"hyfft_machine": 1, "memory_gb": 1})", "lacks gpus_per_node, memory_gb_per_s, host_gb_per_s"},
           {R"({"hyfft_machine": 1, "memory": 1})", "'memory' is not a key"},
           {with_keys(R"(, "Memory_GB": 80)"), "'memory_gb' twice"},
           {with_keys(R"(, "nodes": "4")"), "no quotes"},
           {with_keys(R"(, "nodes": 2.5)"), "whole number"},
           {with_keys(R"(, "nodes": [2])"), "a list"},
           {with_keys(R"(, "one_gpu": 1)"), "true or false"},
           {with_keys(R"(, "peer_stores_pay": "no")"), "true or false"},
           {with_keys(R"(, "cuda_aware_mpi": true)"), R"(one of "no", "one_gpu", "several_gpus")"},
           {with_keys(R"(, "ranks_per_node": 3)"), "at most 'gpus_per_node', which is 2"},
           {with_keys(R"(, "cards_per_rank": 2)"), "at most 'cards_per_node', which is 1"},
           {with_keys(R"(, "cache_mb": 40)"), "needs a 'cache_gb_per_s'"},
           {with_keys(R"(, "peer_gb_per_s": 3e11)"), "from 0 to 1000000"}})
    EXPECT_TRUE(says(error_of([&text = text] { model::parse_hardware(text); }), cause));
}

TEST(UnitMachineFile, WhatIsWrittenIsReadBack) {
  const std::string path = fmt::format("{}hyfft_machine_{}.json", ::testing::TempDir(), getpid());
  model::write_hardware(path,
                        {.nodes = 7,
                         .is_one_gpu = true,
                         .cards_per_node = 4,
                         .cards_per_rank = 3,
                         .ranks_per_node = 2,
                         .cuda_aware_mpi = model::CudaAwareMpi::one_gpu,
                         .peer_stores_pay = false,
                         .wait_seconds = 3.25e-6},
                        "name", "source");
  const Hardware hardware = model::read_hardware(path);
  std::filesystem::remove(path);
  EXPECT_EQ(hardware.nodes, 7);
  EXPECT_TRUE(hardware.is_one_gpu);
  EXPECT_EQ(hardware.cards_per_node, 4);
  EXPECT_EQ(hardware.cards_per_rank, 3);
  EXPECT_EQ(hardware.ranks_per_node, 2);
  EXPECT_EQ(hardware.cuda_aware_mpi, model::CudaAwareMpi::one_gpu);
  EXPECT_FALSE(hardware.peer_stores_pay);
  EXPECT_DOUBLE_EQ(hardware.wait_seconds, 3.25e-6);
  EXPECT_TRUE(says(error_of([&] { model::read_hardware(path); }), "No such file"));
  EXPECT_TRUE(says(error_of([&] { model::write_hardware(path + "/x", {}, "", ""); }), "cannot write"));
}

}  // namespace
}  // namespace hyfft::test::model_units
