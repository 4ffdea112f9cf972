// A narrow wire: its pairs, its schedules, and what it does to results.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/elementwise/conversion.hpp"
#include "kernels/fft/plan/fft_plans.hpp"
#include "tests/support/invented.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::wire_tests {
namespace {

/// Expects pairs of any magnitude to keep that many bits of the larger of the two, down to the smallest
/// normal number.
template <class Real>
void expect_any_size_to_keep(int bits) {
  using Limits = std::numeric_limits<Real>;
  const Real nearly_two = std::nextafter(Real{2}, Real{0});
  for (int power = Limits::min_exponent - Limits::digits; power < Limits::max_exponent; ++power) {
    const long double half_unit = std::ldexp(1.0L, std::max(power, Limits::min_exponent - 1) - bits);
    for (const Real larger : std::initializer_list<Real>{nearly_two, -nearly_two, 1, -4 / Real{3}}) {
      for (const Real smaller :
           std::initializer_list<Real>{1, -5 / Real{7}, 1 / Real{3}, 1e-3F, -1e-12F, 0}) {
        const std::array sent{std::ldexp(larger, power), std::ldexp(smaller, power)};
        for (const unsigned first : {0, 1}) {
          const auto pair = NarrowPair<Real>::of(sent[first], sent[1 - first]);
          ASSERT_LE(std::abs(pair[first] - sent[0]),
                    std::abs(larger) == nearly_two ? 2 * half_unit : half_unit);
          ASSERT_LE(std::abs(pair[1 - first] - sent[1]), smaller == 0 ? 0 : half_unit);
        }
      }
    }
  }
}

TEST(UnitWire, FloatsOfAnySizeKeep11BitsAndDoubles25) {
  expect_any_size_to_keep<float>(11);
  expect_any_size_to_keep<double>(25);
}

TEST(UnitWire, WhatIsNotFiniteMakesBothNan) {
  for (const float odd : {INFINITY, -INFINITY, NAN}) {
    for (const auto pair : {NarrowPair<float>::of(odd, 1), NarrowPair<float>::of(0, odd)})
      EXPECT_TRUE(std::isnan(pair[0]) && std::isnan(pair[1]));
    for (const auto pair : {NarrowPair<double>::of(odd, 1), NarrowPair<double>::of(0, odd)})
      EXPECT_TRUE(std::isnan(pair[0]) && std::isnan(pair[1]));
  }
}

Invented two_nodes(Wire wire) {
  return {{.size = {32, 16, 16}, .parts_per_rank = {2, 2}, .options = {.chunks = 2}, .wire = wire},
          Direction::forward};
}

TEST(UnitWire, HalvesTheMessages) {
  // Of a part's three peers, two are across the network.
  EXPECT_EQ(3 * two_nodes(Wire::narrow).schedules[0].exchanged_bytes,
            2 * two_nodes(Wire::exact).schedules[0].exchanged_bytes);
}

TEST(UnitWire, AddsNoStepAndNoPassOfItsOwn) {
  const auto steps = [&](Case problem, Wire wire, Direction direction) {
    problem.wire = wire;
    const Invented plan(problem, direction);
    std::vector<std::string> names;
    for (const planner::Schedule& schedule : plan.schedules) {
      for (const planner::Step& step : schedule.steps) {
        const bool needs_copy = step.has_operation() && fft::list_fft_plans(schedule.shape(step), {}).empty();
        names.push_back(to_string(step) + (needs_copy ? ", with a copy" : ""));
      }
    }
    return names;
  };
  for (const Element element : {Element::real32, Element::complex32, Element::real64, Element::complex64}) {
    for (const Index3& grid : {Index3{6, 1, 1}, Index3{3, 2, 1}, Index3{2, 3, 1}}) {
      Case problem{
          .size = {36, 24, 20}, .element = element, .parts_per_rank = {2, 2, 2}, .options = {.chunks = 2}};
      problem.field = even_boxes(problem.size, grid);
      problem.spectrum = even_boxes(problem.spectrum_size(), {1, grid[0], grid[1]});
      Case convolution = problem;
      convolution.multipliers = {Multiplier::real, Multiplier::complex};
      for (const auto& [one, direction] : {std::pair(problem, Direction::forward),
                                           {problem, Direction::backward},
                                           {convolution, Direction::forward}})
        EXPECT_EQ(steps(one, Wire::narrow, direction), steps(one, Wire::exact, direction)) << to_string(one);
    }
  }
}

TEST(UnitWire, TheCheckerCatchesWrongFormats) {
  const auto verdict = [](Wire wire, const auto& corrupt) {
    Invented plan = two_nodes(wire);
    std::vector<planner::Step>& steps = plan.schedules[0].steps;
    corrupt(plan, *std::ranges::find(steps, planner::Step::Kind::send, &planner::Step::kind));
    return error_of([&] { plan.check(); });
  };
  for (const Wire wire : {Wire::exact, Wire::narrow}) {
    EXPECT_EQ(verdict(wire, [](Invented& /*plan*/, planner::Step& /*send*/) {}), "no error");
    EXPECT_TRUE(says(verdict(wire,
                             [&](Invented& plan, planner::Step& /*send*/) {
                               plan.decomposition.has_narrow_wire = wire == Wire::exact;
                             }),
                     "is not in the wire's format"));
  }
  const auto halve_reals = [](Invented& plan, planner::Step& send) {
    send.loads.resize(1);
    plan.schedules[0].arrays[send.loads[0].array].element = Element::real32;
    send.loads[0].box.upper[0] = send.loads[0].box.lower[0] + 1;
  };
  EXPECT_TRUE(says(verdict(Wire::narrow, halve_reals), "accesses only part of an array of narrow pairs"));
  EXPECT_TRUE(says(verdict(Wire::narrow, [](Invented& /*plan*/, planner::Step& send) { send = {}; }),
                   "rounds what does not cross the network"));
}

TEST(UnitWire, TheCheckerCatchesAScaleThatFieldsShare) {
  Case problem{.size = {3, 3, 6},
               .element = Element::real64,
               .parts_per_rank = {1, 1},
               .batch = 2,
               .wire = Wire::narrow};
  problem.field = even_boxes(problem.size, {1, 1, 2});
  Invented plan(problem, Direction::forward);
  EXPECT_EQ(error_of([&] { plan.check(); }), "no error");
  for (planner::Schedule& schedule : plan.schedules) {
    for (planner::Array& array : schedule.arrays) {
      if (array.has_paired_neighbours())
        array.strides = dense_strides(array.box, order_of({array.box, array.strides}));
    }
  }
  EXPECT_TRUE(says(error_of([&] { plan.check(); }), "gives different fields or lines one scale"));
}

class NarrowWire : public ::testing::Test {
 protected:
  void SetUp() override {
    if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  }

  static Case slabs(Element element) {
    Case problem = open_case({16, 16, 10}, element, 2);
    problem.options = {.chunks = 2, .kernels = Kernels::own, .ipc_ranks = 1};
    problem.wire = Wire::narrow;
    return problem;
  }

  static void expect_error_of_wire(const Case& problem, double error, int exchanges) {
    const double crossings = exchanges * (1 - 1.0 / ranks());
    const double expected = (is_single(problem.element) ? 2.6e-4 : 1.6e-8) * std::sqrt(crossings);
    EXPECT_NEAR(error, expected, 0.3 * expected) << to_string(problem);
  }
};

TEST_F(NarrowWire, HasItsFormatsErrorAndTheSameBitsOnEveryRoute) {
  for (const Element element : {Element::real32, Element::complex64}) {
    Case problem = slabs(element);
    Bytes bits;
    for (const MpiRoute route : usable_routes()) {
      problem.options.mpi_route = route;
      problem.options.streams = 1 + static_cast<int>(route);
      const Outcome outcome = run_trial(problem, 2);
      expect_error_of_wire(problem, outcome.error, 1);
      if (bits.empty()) bits = outcome.bits;
      EXPECT_TRUE(outcome.bits == bits);
    }
  }
}

// The field is cut along its last axis, so that a real one crosses the wire while it is real.
template <class T>
void expect_same_error_at(std::initializer_list<int> powers, double tolerance) {
  const Context context(MPI_COMM_WORLD, devices(1));
  const Index3 size{12, 12, 12};
  const bool has_reals = std::is_floating_point_v<T>;
  const Grid values = random_grid(size, has_reals, 1);
  const Grid modes = reference_forward(values, has_reals);
  for (const Kernels kernels : {Kernels::cufft, Kernels::own}) {
    Plan<T> plan(context,
                 {.size = size,
                  .field = context.split(size, {1, 1, 0}),
                  .scaling = Scaling::backward,
                  .computing_parts = ranks(),
                  .wire = Wire::narrow},
                 {.kernels = kernels, .ipc_ranks = 1});
    auto field = plan.make_field();
    auto spectrum = plan.make_spectrum();
    for (const int power : powers) {
      const auto scaled = [&](Grid grid) {
        for (Precise& value : grid.values) value *= std::ldexp(1.0L, power);
        return grid;
      };
      field.scatter_from(narrow<T>(scaled(values)).data());
      plan.forward(field, spectrum);
      EXPECT_LT(error_in(spectrum, scaled(modes)), tolerance) << "at 2^" << power;
      plan.backward(spectrum, field);
      EXPECT_LT(error_in(field, scaled(values)), 1.5 * tolerance) << "at 2^" << power;
    }
  }
}

TEST_F(NarrowWire, KeepsTheWholeRangeOfEitherPrecision) {
  expect_same_error_at<double>({-1015, -166, 0, 127, 1005}, 3e-8);
  expect_same_error_at<std::complex<double>>({-1015, -166, 0, 127, 1005}, 3e-8);
  expect_same_error_at<float>({-123, 0, 110}, 4e-4);
  expect_same_error_at<std::complex<float>>({-123, 0, 110}, 4e-4);
}

TEST_F(NarrowWire, AConvolutionCrossesItTwice) {
  for (const Element element : {Element::complex32, Element::real64}) {
    Case problem = slabs(element);
    problem.multipliers = {Multiplier::real};
    expect_error_of_wire(problem, run_convolution_trial(problem).error, 2);
  }
}

TEST_F(NarrowWire, ChangesNoBitWithinAnIpcGroup) {
  for (const Peer peer : {Peer::store, Peer::copy}) {
    Case problem = slabs(Element::complex64);
    problem.options = {.peer = peer, .ipc_ranks = 0};
    const Bytes bits = run_trial(problem).bits;
    problem.wire = Wire::exact;
    EXPECT_TRUE(run_trial(problem).bits == bits);
  }
}

// A narrow grid has no room for the spectrum, so the convolution stage would take as much again in scratch.
TEST_F(NarrowWire, NeedsAboutTheExactOnesWorkspaceIfThatIsLimited) {
  Case problem = open_case({64, 48, 16}, Element::complex64, 1);
  problem.options = {.kernels = Kernels::cufft, .ipc_ranks = 1};
  problem.multipliers = {Multiplier::real};
  problem.wire = Wire::narrow;
  const Context context(MPI_COMM_WORLD, devices(1), problem.options);
  const auto least_with = [&](Wire wire) {
    const std::string refusal = error_of([&] {
      Plan<std::complex<double>>(context, {.size = problem.size,
                                           .multipliers = problem.multipliers,
                                           .workspace_limit = 1,
                                           .computing_parts = ranks(),
                                           .wire = wire});
    });
    return std::stoll(refusal.substr(refusal.find_first_of("0123456789", refusal.find("can do with"))));
  };
  const Index exact = least_with(Wire::exact);
  problem.workspace_limit = least_with(Wire::narrow);
  EXPECT_LT(problem.workspace_limit, exact + exact / 8);
  expect_error_of_wire(problem, run_convolution_trial(problem).error, 2);
}

TEST_F(NarrowWire, RandomProblems) {
  for (int seed = 0; seed < seeds(30); ++seed) {
    const auto draw =
        std::array{random_case, random_convolution, random_line, random_case, random_case}[seed % 5];
    Case problem = draw(seed, ranks(), draw == random_line ? 100 : 9);
    choose_route(problem.options, seed);
    problem.options.ipc_ranks = ranks() > 2 ? 1 + seed % 2 : 1;
    problem.wire = Wire::narrow;
    draw == random_convolution ? run_convolution_trial(problem) : run_trial(problem);
  }
}

TEST_F(NarrowWire, IsDescribedAndMustBeAgreedOn) {
  const Context context(MPI_COMM_WORLD, devices(1));
  const auto plan = [&](Wire wire, int ipc_ranks) {
    return Plan<double>(context, {.size = {24, 24, 8}, .computing_parts = ranks(), .wire = wire},
                        {.ipc_ranks = ipc_ranks});
  };
  const Plan<double> narrow = plan(Wire::narrow, 1);
  EXPECT_EQ(2 * narrow.footprint().exchanged_bytes, plan(Wire::exact, 1).footprint().exchanged_bytes);
  EXPECT_TRUE(says(narrow.describe(), "doubles cross the network in 32 bits"));
  EXPECT_TRUE(says(plan(Wire::narrow, 0).describe(), "nothing crosses the network"));
  EXPECT_TRUE(fails_alike_everywhere([&] { plan(rank() == 0 ? Wire::narrow : Wire::exact, 1); },
                                     "disagree on Problem::wire"));
}

}  // namespace
}  // namespace hyfft::test::wire_tests
