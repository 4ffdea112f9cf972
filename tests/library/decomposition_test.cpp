// Grids that do not suit their parts: empty boxes, thin axes, awkward numbers of ranks.
#include <numbers>

#include "tests/support/trial.hpp"

namespace hyfft::test::decomposition_tests {
namespace {

using Complex = std::complex<double>;

TEST(Decomposition, FromTheFirstRankToTheLastByEveryMethod) {
  Case problem = open_case({8, 8, 8}, Element::complex64, 2);
  problem.field = problem.spectrum = std::vector<Layout>(problem.parts());
  problem.field.front().box = problem.spectrum.back().box = {{}, problem.size};
  std::vector<Options> methods{{.peer = Peer::store, .ipc_ranks = 0},
                               {.peer = Peer::copy, .ipc_ranks = 0},
                               {.peer = Peer::off, .ipc_ranks = 1, .exchange = Exchange::alltoall}};
  for (const MpiRoute route : usable_routes()) methods.push_back({.mpi_route = route, .ipc_ranks = 1});
  if (can_use_nccl(2)) methods.push_back({.ipc_ranks = 1, .exchange = Exchange::nccl});
  for (const Options& method : methods) {
    problem.options = method;
    run_trial(problem);
  }
}

TEST(Decomposition, LinesPlanesAndPrimesOnAllPartsOrOnThoseThatThePlanChooses) {
  for (const Index3& size :
       {Index3{64, 1, 1}, {1, 64, 1}, {1, 1, 64}, {16, 16, 1}, {1, 1, 1}, {3, 4, 5}, {131, 6, 10}}) {
    for (const Element element : {Element::real32, Element::complex64}) {
      Case problem = open_case(size, element, 2);
      run_trial(problem);
      problem.computing_parts = 0;
      run_trial(problem);
    }
  }
}

// On 7 ranks, blocks of 3 planes leave one rank a single plane and the last none.
TEST(Decomposition, EvenSlabsAndThoseThatAreRoundedUp) {
  Case problem = open_case({16, 16, 16}, Element::complex64, 1);
  run_trial(problem);
  const Index planes = divide_up(16, ranks());
  for (Index part = 0; part < ranks(); ++part) {
    const Index first = std::min<Index>(part * planes, 16);
    const Index end = std::min<Index>(first + planes, 16);
    problem.field.push_back({{{first, 0, 0}, {end, 16, 16}}});
    problem.spectrum.push_back({{{0, first, 0}, {16, end, 16}}});
  }
  run_trial(problem);
}

void expect_one_peak(const Context& context, const Problem& problem) {
  const Index3 wave{1, 2, 3};
  std::vector<Complex> values;
  for_each_point({{}, problem.size}, [&](const Index3& point) {
    double cycles = 0;
    for (int axis = 0; axis < 3; ++axis)
      cycles += static_cast<double>(wave[axis] * point[axis]) / static_cast<double>(problem.size[axis]);
    values.push_back(std::polar(1.0, 2 * std::numbers::pi * cycles));
  });
  Plan<Complex> plan(context, problem);
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  field.scatter_from(values.data());
  plan.forward(field, spectrum);

  for (std::size_t i = 0; i < spectrum.layouts().size(); ++i) {
    const Layout dense{spectrum.layouts()[i].box};
    spectrum.download(i, values.data());
    for_each_point(dense.box, [&](const Index3& mode) {
      EXPECT_NEAR(std::abs(values[dense.offset(mode)] - (mode == wave ? 1.0 : 0.0)), 0, 1e-14);
    });
  }
  EXPECT_NEAR(spectrum.norm(), 1, 1e-14);
}

TEST(Decomposition, APlaneWaveIsOnePeakWhereTheLayoutSaysOnAMeshOfReversedRanks) {
  constexpr Index3 size{6, 10, 14};
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank(), &reversed);
  for (const auto& [rows, columns] : {std::pair{2, 2}, {2, 3}, {3, 2}, {ranks(), 1}}) {
    const int parts = rows * columns;
    if (parts % ranks() != 0) continue;
    const Context context(reversed, devices(parts / ranks()));
    Problem problem{.size = size,
                    .field = context.split(size, {rows, columns, 1}),
                    .scaling = Scaling::forward,
                    .computing_parts = parts};
    expect_one_peak(context, problem);
    problem.spectrum = context.split(size, {1, rows, columns});
    expect_one_peak(context, problem);
  }
  MPI_Comm_free(&reversed);
}

TEST(Decomposition, AnMpiThatIsNotCudaAwareIsGivenStagedMemory) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  Case problem = open_case({16, 16, 16}, Element::complex64, 1);
  for (const MpiRoute route : {MpiRoute::automatic, MpiRoute::staged}) {
    problem.options = {.mpi_route = route, .ipc_ranks = 1};
    const bool must_stage = route == MpiRoute::staged || usable_routes().size() == 1;
    EXPECT_TRUE(says(run_trial(problem).description, must_stage ? "ranks: staged" : "ranks: direct"));
  }
}

// NumPy leaves such strides.
TEST(Decomposition, AnAxisOfOnePointMayHaveAnyStride) {
  for (const Index stride : {Index{0}, Index{-7}, Index{3}, Index{1} << 40}) {
    for (const Element element : {Element::real32, Element::complex64}) {
      Case problem = open_case({ranks(), 6, 8}, element, 1);
      problem.field = even_boxes(problem.size, {ranks(), 1, 1});
      for (Layout& layout : problem.field) layout = {layout.box, {}, {stride, 8, 1}, stride};
      run_trial(problem);
    }
  }
}

}  // namespace
}  // namespace hyfft::test::decomposition_tests
