// Transforms against the reference.
#include <algorithm>
#include <cstdio>
#include <random>

#include "tests/support/reference.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::transform_tests {
namespace {

constexpr std::array elements{Element::real32, Element::real64, Element::complex32, Element::complex64};

/// The numbers of parts for each rank that are worth trying on this many ranks.
std::vector<int> part_counts() {
  if (ranks() == 1) return {1, 4};
  return {ranks() < 4 ? 2 : 1};
}

std::vector<MpiRoute> routes_that_matter() {
  return ranks() == 1 ? std::vector{MpiRoute::automatic} : usable_routes();
}

TEST(Transform, MatchesTheReferenceOnEveryRoute) {
  std::array<double, 2> worst{};
  for (const int parts : part_counts()) {
    for (const MpiRoute route : routes_that_matter()) {
      for (const Element element : elements) {
        Case problem = open_case({48, 40, 36}, element, parts);
        problem.options = {.chunks = 5, .mpi_route = route, .ipc_ranks = 1};
        double& error = worst[is_single(element) ? 0 : 1];
        error = std::max(error, run_trial(problem).error);
      }
    }
  }
  if (rank() == 0) std::printf("largest relative error: %.2e in f32, %.2e in f64\n", worst[0], worst[1]);
}

TEST(Transform, RandomProblems) {
  for (int seed = 0; seed < seeds(on_gpu() ? 60 : 400) && !HasFailure(); ++seed) {
    Case problem = random_case(1000 * ranks() + seed, ranks(), seed % 8 == 0 ? 36 : 14);
    choose_route(problem.options, seed);
    run_trial(problem, 2);
  }
}

TEST(Transform, OwnKernelsOnRandomProblems) {
  for (int seed = 0; seed < seeds(8) && !HasFailure(); ++seed) {
    Case problem = random_case(5000 * ranks() + seed, ranks(), 40);
    problem.options.kernels = Kernels::own;
    run_trial(problem);
  }
}

TEST(Transform, OwnKernelsOnWholeGrids) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  std::mt19937 random(1);
  constexpr std::array sides{4, 6, 10, 14, 22, 26, 30, 36, 48, 64, 70, 96, 120};
  for (int seed = 0; seed < seeds(8) && !HasFailure(); ++seed) {
    const Index3 size{sides[random() % 6] - 1, sides[random() % sides.size()],
                      sides[random() % sides.size()]};
    Case problem = open_case(size, elements[seed % 4], 1);
    problem.in_place = random() % 3 == 0;
    problem.overwrite_input = random() % 2 == 0;
    problem.shift = static_cast<int>(random() % 2);
    problem.options.kernels = Kernels::own;
    run_trial(problem, 2);
  }
}

TEST(Transform, GivesTheSameBitsWithAnyNumberOfStreams) {
  for (const MpiRoute route : routes_that_matter()) {
    for (const Element element : {Element::real32, Element::complex64}) {
      Case problem = open_case({40, 24, 18}, element, part_counts().back());
      const Kernels kernels = element == Element::real32 ? Kernels::own : Kernels::cufft;
      problem.options = {.streams = 1, .chunks = 7, .mpi_route = route, .kernels = kernels};
      const Bytes serial = run_trial(problem).bits;
      for (const int streams : {2, 8}) {
        problem.options.streams = streams;
        EXPECT_TRUE(run_trial(problem, 3).bits == serial) << streams << " streams";
      }
    }
  }
}

TEST(Transform, EveryLinkWithinARank) {
  for (const Peer peer : {Peer::store, Peer::copy, Peer::off}) {
    Case problem = open_case({20, 18, 16}, Element::real64, 4);
    problem.field = even_boxes(problem.size, {ranks(), 2, 2});
    problem.spectrum = even_boxes(problem.spectrum_size(), {2, 2, ranks()});
    problem.scaling = Scaling::symmetric;
    problem.options = {.chunks = 4, .peer = peer};
    run_trial(problem, 2);
  }
}

// A CUDA grid has at most 65535 blocks along y and z.
TEST(Transform, AnAxisOfMoreThan65535Points) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  run_trial(open_case({2, 70000, 2}, Element::real32, 2));
}

TEST(Transform, LeavesThePaddingOfRowsAlone) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  for (const Index length : {1, 2, 11, 14, 15, 16, 36, 63, 128, 254, 262, 509}) {
    for (const Index padding : {1, 2, 3}) {
      Case problem = open_case({3, padding == 2 ? 1 : 4, length},
                               length % 3 != 1 ? Element::real64 : Element::real32, 2);
      problem.field = even_boxes(problem.size, {2, 1, 1});
      problem.spectrum = even_boxes(problem.spectrum_size(), {1, 2, 1});
      for (std::vector<Layout>* side : {&problem.field, &problem.spectrum}) {
        for (Layout& layout : *side) {
          const Index row = layout.box.extents()[2] + padding;
          layout.strides = {row * problem.size[1], row, 1};
        }
      }
      run_trial(problem);
    }
  }
}

TEST(Transform, EvenRowsAnOddStrideApart) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  Case problem = open_case({8, 12, 1}, Element::complex32, 1);
  problem.field = {{.box = {{}, problem.size}}};
  problem.spectrum = {{.box = {{}, problem.size}, .strides = {1, 11, 1}}};
  run_trial(problem);
}

TEST(Transform, InPlaceWithPaddedRows) {
  for (const Element element : elements) {
    for (const int parts : part_counts()) {
      Case problem = open_case({12, 10, 9}, element, parts);
      problem.in_place = true;
      problem.scaling = Scaling::backward;
      run_trial(problem);
    }
  }
}

}  // namespace
}  // namespace hyfft::test::transform_tests
