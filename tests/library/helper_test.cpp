// Computing on other devices than hold the data.
#include "framework/model/hardware.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::helper_tests {
namespace {

using Complex = std::complex<float>;

Problem on_one_part(const Index3& size) { return {size, {{{{}, size}, devices(1)[0]}}}; }

TEST(Helpers, ShareAGridThatLiesOnOnePartOfOneRank) {
  for (const bool in_place : {false, true}) {
    Case problem{
        .size = {12, 16, 10}, .element = Element::real64, .parts_per_rank = std::vector<int>(ranks())};
    problem.parts_per_rank.back() = 1;
    problem.field = {{{{}, problem.size}}};
    problem.in_place = in_place;
    problem.spare_parts = 2;
    problem.computing_parts = 1 + 2 * ranks();
    run_trial(problem, 2);
    problem.multipliers = {Multiplier::real, Multiplier::complex};
    run_convolution_trial(problem, 2);
  }
}

TEST(Helpers, ComeLastHaveNoArraysAndNeedNoStreams) {
  Problem problem = on_one_part({8, 8, 8});
  problem.computing_parts = 3;
  problem.scaling = Scaling::forward;
  Plan<Complex> plan(Context(devices(4)), problem);
  EXPECT_EQ(plan.devices(), devices(3));
  EXPECT_EQ(plan.problem().spectrum.size(), 1);
  EXPECT_TRUE(says(plan.describe(), "3 parts to compute, because Problem::computing_parts is 3"));

  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  for (const std::size_t streams : {1, 3}) {
    field.scatter_from(std::vector<Complex>(512, static_cast<float>(streams)).data());
    plan.forward(field, spectrum, std::vector<Stream>(streams));
    EXPECT_NEAR(spectrum.norm(), streams, 1e-5);
  }
  EXPECT_TRUE(
      says(error_of([&] { plan.forward(field, spectrum, {nullptr, nullptr}); }), "or for the first 1"));
}

/// Whether a plan moves data, on four devices that are slow at transforms and have links of that rate. With
/// no rate, it has no machine file.
bool exchanges(const Problem& problem, std::optional<double> peer_rate = 1e14) {
  const Folder folder;
  const std::string machine = peer_rate ? folder.path() / "machine.json" : "";
  if (peer_rate)
    model::write_hardware(machine, {.peer_rate = *peer_rate, .pass_ratio = 10, .ragged_ratio = 10}, "", "");
  return Plan<float>::dry_run(Context(devices(4)), problem, {.machine = machine}).exchanged_bytes > 0;
}

TEST(Helpers, AreAddedUnaskedOnlyIfTheMachineFilePredictsAGain) {
  const Problem problem = on_one_part({256, 256, 256});
  EXPECT_TRUE(exchanges(problem, 1e14));
  EXPECT_FALSE(exchanges(problem, 1e9));
  EXPECT_FALSE(exchanges(problem, std::nullopt));
}

TEST(Helpers, AreNotAddedUnaskedWhereTheCallerWouldHaveToBringMemoryForThem) {
  Problem problem = on_one_part({256, 256, 256});
  EXPECT_TRUE(exchanges(problem));
  problem.borrows_scratch = true;
  EXPECT_FALSE(exchanges(problem));
  problem.borrows_scratch = false;
  problem.multipliers = {Multiplier::real};
  EXPECT_FALSE(exchanges(problem));
}

TEST(ComputingParts, WithBothSidesOpenTheyAreAllOfThePlansParts) {
  const Plan<float> plan(Context(MPI_COMM_WORLD, devices(2)), {.size = {8, 8, 8}, .computing_parts = 1});
  EXPECT_EQ(plan.devices(), devices(rank() == 0 ? 1 : 0));
  EXPECT_EQ(plan.problem().field.size(), plan.devices().size());
}

TEST(ComputingParts, MustExistAndBeAgreedOn) {
  const Context context(MPI_COMM_WORLD, devices(2));
  const auto refuses = [&](int parts, const std::string& words) {
    return fails_alike_everywhere(
        [&] { Plan<float>(context, {.size = {8, 8, 8}, .computing_parts = parts}); }, words);
  };
  EXPECT_TRUE(refuses(-1, "computing_parts is -1, but"));
  EXPECT_TRUE(refuses(2 * ranks() + 1, "have " + std::to_string(2 * ranks()) + " parts between them"));
  if (ranks() > 1) {
    EXPECT_TRUE(refuses(rank(), "disagree on Problem::computing_parts"));
  }
}

}  // namespace
}  // namespace hyfft::test::helper_tests
