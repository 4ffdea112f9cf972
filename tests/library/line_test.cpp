// One long line, and one plane, shared among all parts.
#include <numbers>

#include "tests/support/reference.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::line_tests {
namespace {

using Complex = std::complex<double>;

TEST(Line, RandomProblems) {
  for (int seed = 0; seed < seeds(on_gpu() ? 40 : 250) && !HasFailure(); ++seed) {
    Case problem = random_line(4000 * ranks() + seed, ranks(), seed % 8 == 0 ? 600 : 100);
    choose_route(problem.options, seed);
    if (problem.multipliers.empty()) {
      run_trial(problem, 2);
    } else {
      run_convolution_trial(problem, 2);
    }
  }
}

TEST(Line, AWaveIsOnePeakAtItsFrequencyInEitherOrder) {
  constexpr Index length = 60;
  constexpr Index mode = -13;
  std::vector<Complex> wave(length);
  for (Index i = 0; i < length; ++i)
    wave[i] = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(mode * i) / length);

  for (const bool transposes : {false, true}) {
    for (const int parts : {1, 2}) {
      Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(2)), {.size = {length, 1, 1},
                                                               .scaling = Scaling::forward,
                                                               .transposes_1d = transposes,
                                                               .computing_parts = parts});
      const Index3 size = plan.spectrum_size();
      const Index rows = parts == 1 ? 1 : 6;
      EXPECT_EQ(size, (transposes ? Index3{1, rows, length / rows} : Index3{length, 1, 1}));
      auto field = plan.make_field();
      auto spectrum = plan.make_spectrum();
      field.scatter_from(wave.data());
      plan.forward(field, spectrum);
      std::vector<Complex> modes(length);
      spectrum.gather_to(modes.data());
      if (rank() != 0) continue;
      for_each_point({{}, size}, [&](const Index3& at) {
        const Index frequency =
            plan.frequency(0, at[0]) + plan.frequency(1, at[1]) + plan.frequency(2, at[2]);
        EXPECT_NEAR(std::abs(modes[Layout{{{}, size}}.offset(at)] - (frequency == mode ? 1.0 : 0.0)), 0,
                    1e-14);
      });
    }
  }
}

TEST(Line, SaysHowItIsSplitOrWhyNot) {
  const Context context(MPI_COMM_WORLD, devices(2));
  const auto describe = [&](const Problem& problem) { return Plan<Complex>(context, problem).describe(); };
  EXPECT_TRUE(
      says(describe({{1, 96, 1}}), "four-step split into 1x8x12, and its spectrum is in natural order"));
  EXPECT_TRUE(says(describe({{1, 97, 1}}), "on one device, because its length is prime"));
  EXPECT_TRUE(says(describe({.size = {1, 96, 1}, .kept = {0, 9, 0}}), "because it is pruned"));
  EXPECT_TRUE(says(describe({.size = {1, 96, 1}, .multipliers = {Multiplier::real}}),
                   "without Problem::transposes_1d"));
  EXPECT_TRUE(says(Plan<float>(context, {1, 1, 96}).describe(), "because it is real"));
}

TEST(Line, OnlyAnOpenSpectrumOfALineIsTransposed) {
  const Context context(MPI_COMM_WORLD, devices(2));
  Problem problem{.size = {1, 2, 32}, .transposes_1d = true};
  const auto make = [&] { const Plan<Complex> plan(context, problem); };
  EXPECT_TRUE(fails_alike_everywhere(make, "the size 1x2x32 is not 1-D"));
  problem.size = {1, 1, 64};
  problem.spectrum = context.split(problem.size, {1, 1, 0});
  EXPECT_TRUE(fails_alike_everywhere(make, "leave Problem::spectrum empty"));
}

TEST(Plane, InNaturalOrderOnBothSides) {
  const Index parts = 2 * ranks();
  for (const auto& [size, slabs] : {std::pair<Index3, Index3>{{1, 21, 18}, {1, parts, 1}},
                                    {{21, 1, 18}, {parts, 1, 1}},
                                    {{21, 18, 1}, {parts, 1, 1}}}) {
    for (const Element element : {Element::real32, Element::complex64}) {
      Case problem = open_case(size, element, 2);
      if (is_real(element)) problem.halved_axis = size[2] > 1 ? 2 : 1;
      problem.field = even_boxes(size, slabs);
      problem.spectrum = even_boxes(problem.spectrum_size(), slabs);
      problem.options.chunks = 3;
      run_trial(problem);
    }
  }
}

}  // namespace
}  // namespace hyfft::test::line_tests
