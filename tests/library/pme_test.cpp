// PmeSolver against the reference, and with bad input.
#include <malloc.h>

#include <cstring>

#include "kernels/device/devices.hpp"
#include "tests/support/pme_reference.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::pme_tests {
namespace {

template <class Real>
void scatter(Field<Real>& field, const Grid& grid) {
  field.scatter_from(narrow<Real>(grid).data());
}

/// A place for each part's share of the sums, poisoned.
class Shares {
 public:
  explicit Shares(const std::vector<Device>& devices) : parts_(open_parts(devices)) {
    for (const auto& part : parts_)
      pointers.push_back(memory_.emplace_back(*part, sizeof(PmeSums)).address().as<PmeSums>());
  }

  /// Collective.
  PmeSums total() {
    std::array<double, 7> all{};
    for (Mirror& mirror : memory_) {
      std::array<double, 7> share{};
      mirror.pull();
      std::memcpy(share.data(), mirror.host().data(), sizeof share);
      std::ranges::transform(all, share, all.begin(), std::plus{});
    }
    MPI_Allreduce(MPI_IN_PLACE, all.data(), all.size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return std::bit_cast<PmeSums>(all);
  }

  std::vector<PmeSums*> pointers;

 private:
  Parts parts_;
  std::vector<Mirror> memory_;
};

// Each of the three kinds of call has a cell, charges and a table of its own.
template <class Real>
void expect_right(const Context& context, const PmeProblem& problem, const Options& options, unsigned seed) {
  const double tolerance = sizeof(Real) == 4 ? 3e-6 : 2e-14;
  const Index3& size = problem.size;
  PmeSolver<Real> solver(context, problem, options);
  SCOPED_TRACE(solver.describe());
  Field<Real> charge = solver.make_grid();
  Field<Real> other = solver.make_grid();
  Field<Real> expected = solver.make_grid();
  Field<Real>& potential = problem.in_place ? charge : other;
  std::optional<Field<Real>> table;
  if (problem.borrows_multiplier) solver.use_multiplier(table.emplace(solver.make_multiplier()));

  for (unsigned call = 0; call < 3; ++call) {
    const PmeModes modes{random_ewald(size, seed + call), size, {{}, {size[0], size[1], size[2] / 2 + 1}}};
    const Grid influence = table ? random_grid(modes.box.upper, true, call) : modes.influence(problem.order);
    const Grid charges = random_grid(size, true, seed + call);
    const Grid spectrum = reference_forward(charges, true);
    Grid product = spectrum;
    std::ranges::transform(product.values, influence.values, product.values.begin(), std::multiplies{});
    scatter(expected, reference_backward(product, size, true));
    other.scatter_from(std::vector<Real>(charges.values.size(), NAN).data());
    scatter(charge, charges);
    if (table) scatter(*table, influence);

    solver.set_ewald(modes.ewald);
    if (call == 0) {
      solver.solve(charge, potential);
    } else if (call == 1) {
      const PmeSums sums = solver.solve_and_sum(charge, potential);
      modes.expect_sums(sums, influence, spectrum, tolerance);
      scatter(charge, charges);
      EXPECT_EQ(solver.solve_and_sum(charge, potential).virial, sums.virial);
    } else {
      Shares shares(solver.devices());
      solver.solve_and_share(charge, potential, shares.pointers, std::vector<Stream>(shares.pointers.size()));
      modes.expect_sums(shares.total(), influence, spectrum, tolerance);
    }
    EXPECT_LE(potential.distance(expected), tolerance * expected.norm()) << "call " << call;
  }
}

TEST(Pme, RandomProblems) {
  for (int seed = 0; seed < seeds(on_gpu() ? 12 : 60) && !HasFailure(); ++seed) {
    Case drawn = random_case(3000 * ranks() + seed, ranks(), 14);
    PmeProblem problem{.order = 4 + seed % 5, .borrows_multiplier = seed % 3 == 2, .in_place = seed % 4 == 1};
    for (int axis = 0; axis < 3; ++axis)
      problem.size[axis] = drawn.size[axis] + (problem.borrows_multiplier ? 0 : problem.order - 1);
    if (seed % 7 != 0) problem.grid = my_layouts(drawn, random_tiling(seed, problem.size, drawn.parts(), 1));
    problem.computing_parts = seed % 2 == 0 ? drawn.parts() : 0;
    choose_route(drawn.options, seed);
    const Context context(MPI_COMM_WORLD, devices(drawn.parts_in_context(rank())));
    if (seed / 2 % 2 == 0) {
      expect_right<float>(context, problem, drawn.options, seed);
    } else {
      expect_right<double>(context, problem, drawn.options, seed);
    }
  }
}

TEST(Pme, OwnKernelsOnSlabsAndPencils) {
  const Index3 size{20, 18, 14};
  for (const int parts : {1, 4}) {
    const Context context(MPI_COMM_WORLD, devices(parts));
    const Options options{.kernels = Kernels::own};
    expect_right<float>(context, {.size = size, .order = 5}, options, 1);
    expect_right<double>(context, {size, context.split(size, {0, 0, 1}), 6, false, true, parts * ranks()},
                         options, 2);
    expect_right<float>(context, {.size = size, .borrows_multiplier = true}, options, 3);
  }
}

TEST(Pme, TheVirialIsHowTheEnergyFallsWithStrain) {
  const Index3 size{12, 9, 10};
  PmeSolver<double> solver(Context(MPI_COMM_WORLD, devices(2)), {size});
  auto charge = solver.make_grid();
  auto potential = solver.make_grid();
  scatter(charge, random_grid(size, true, 1));
  const auto sums_at = [&](int a, int b, double strain) {
    Ewald ewald = random_ewald(size, 4);
    for (auto& edge : ewald.cell) edge[a] += strain * edge[b];
    solver.set_ewald(ewald);
    return solver.solve_and_sum(charge, potential);
  };
  const PmeSums sums = sums_at(0, 0, 0);
  int component = 0;
  for (const auto& [a, b] : {std::pair{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}) {
    const double slope = (sums_at(a, b, 1e-5).energy - sums_at(a, b, -1e-5).energy) / 2e-5;
    EXPECT_NEAR(sums.virial[component++], -slope, 1e-7 * sums.energy);
  }
}

// This is what a code does that tunes its grid. The first round allocates what CUDA and FFTW never free.
TEST(Pme, FiftySolversOfChangingSizeLeaveMemoryFlat) {
  if (ranks() > 1) GTEST_SKIP() << "other ranks would use the GPU's memory too";
  const Context context(devices(1));
  const Parts parts = open_parts(devices(1));
  const auto free_bytes_after = [&](int solvers) {
    for (int i = 0; i < solvers; ++i) {
      const Index3 size{32 + 8 * (i % 5), i % 2 == 0 ? 32 : 34, 36};  // alternately own kernels and cuFFT
      PmeSolver<float> solver(context, {.size = size, .in_place = true});
      auto grid = solver.make_grid();
      solver.set_ewald(random_ewald(size, i));
      for (int call = 0; call < 2; ++call) EXPECT_EQ(solver.solve_and_sum(grid, grid).energy, 0);
    }
    const Part::Scope scope(*parts[0]);
    const struct mallinfo2 heap = mallinfo2();
    return std::pair(on_gpu() ? parts[0]->free_bytes(Memory::device) : 0,
                     -static_cast<Index>(heap.uordblks + heap.hblkhd));
  };
  const auto [on_device, on_host] = free_bytes_after(10);
  const auto [later_on_device, later_on_host] = free_bytes_after(50);
  EXPECT_GE(later_on_device, on_device);
  EXPECT_GE(later_on_host, on_host - (on_gpu() ? 1 << 20 : 1 << 14));
}

TEST(Pme, RefusesBadProblemsOnEveryRank) {
  const Context context(MPI_COMM_WORLD, devices(1));
  const auto is_refused = [&](const PmeProblem& problem, const std::string& words) {
    return fails_alike_everywhere([&] { PmeSolver<float>(context, problem); }, words);
  };
  EXPECT_TRUE(is_refused({.size = {8, 8, 8}, .order = 3}, "the splines' order is 4 to 8"));
  EXPECT_TRUE(is_refused({.size = {9, 9, 9}, .order = 9}, "the splines' order is 4 to 8"));
  EXPECT_TRUE(is_refused({.size = {8, 4, 8}, .order = 5}, "splines of order 5 need that many points"));
  EXPECT_TRUE(ranks() == 1 ||
              is_refused({.size = {8, 8, 8}, .order = rank() == 0 ? 4 : 5}, "the splines' order"));
}

TEST(Pme, RefusesBadCallsAndThenWorks) {
  const Index3 size{8, 8, 8};
  PmeSolver<float> solver(Context(devices(1)), {.size = size, .borrows_multiplier = true});
  auto charge = solver.make_grid();
  auto potential = solver.make_grid();
  auto table = solver.make_multiplier();
  const auto solve = [&] { solver.solve(charge, potential); };
  const Ewald good = random_ewald(size, 1);
  EXPECT_TRUE(says(error_of(solve), "call solver.set_ewald first"));
  solver.set_ewald(good);
  EXPECT_TRUE(says(error_of(solve), "call solver.use_multiplier first"));
  solver.use_multiplier(table);
  const auto error_with = [&](auto corrupt) {
    Ewald ewald = good;
    corrupt(ewald);
    solver.set_ewald(ewald);
    return error_of(solve);
  };
  EXPECT_TRUE(says(error_with([](Ewald& bad) { bad.cell[1] = bad.cell[2]; }), "which is flat"));
  EXPECT_TRUE(says(error_with([](Ewald& bad) { bad.cell[0] = {}; }), "which is flat"));
  EXPECT_TRUE(says(error_with([](Ewald& bad) { bad.cell[2][1] = NAN; }), "not finite"));
  EXPECT_TRUE(says(error_with([](Ewald& bad) { bad.alpha = 0; }), "Ewald::alpha is 0"));
  EXPECT_TRUE(says(error_with([](Ewald& bad) { bad.coulomb = INFINITY; }), "Ewald::coulomb is inf"));
  EXPECT_TRUE(says(error_with([](Ewald& bad) { bad.alpha = 1e-20; }), "out of the range of float"));
  EXPECT_EQ(error_with([](Ewald& /*ewald*/) {}), "no error");
  EXPECT_TRUE(says(error_of([&] { solver.solve(charge, charge); }), "set the problem's in_place"));
  EXPECT_TRUE(says(
      error_of([&] { solver.solve_and_share(charge, potential, static_cast<PmeSums*>(nullptr), nullptr); }),
      "share 0 of the sums"));
  EXPECT_TRUE(says(
      error_of([&] { static_cast<void>(PmeSolver<float>(Context(devices(1)), {size}).make_multiplier()); }),
      "set PmeProblem::borrows_multiplier"));
}

TEST(Pme, TheSumsRefuseRanksWhoseCellsDifferByMoreThanRounding) {
  if (ranks() == 1) GTEST_SKIP() << "it needs two ranks";
  const Index3 size{8, 8, 8};
  PmeSolver<float> solver(Context(MPI_COMM_WORLD, devices(1)), {size});
  auto charge = solver.make_grid();
  auto potential = solver.make_grid();
  const auto solve_with = [&](double stretch) {
    Ewald ewald = random_ewald(size, 1);
    for (double& length : ewald.cell[1]) length *= rank() == 1 ? stretch : 1;
    solver.set_ewald(ewald);
    std::ignore = solver.solve_and_sum(charge, potential);
  };
  EXPECT_TRUE(fails_alike_everywhere([&] { solve_with(1.001); }, "rank 1 has another cell"));
  EXPECT_EQ(error_of([&] { solve_with(1 + 1e-7); }), "no error");
}

TEST(Pme, ABadCellOnOneRankEndsTheSumsOnAll) {
  const Index3 size{12, 12, 8};
  PmeSolver<float> solver(Context(MPI_COMM_WORLD, devices(1)), {size});
  auto charge = solver.make_grid();
  auto potential = solver.make_grid();
  solver.set_ewald(rank() == ranks() - 1 ? Ewald{} : random_ewald(size, 1));
  EXPECT_TRUE(
      says(error_of([&] { static_cast<void>(solver.solve_and_sum(charge, potential)); }), "which is flat"));
}

}  // namespace
}  // namespace hyfft::test::pme_tests
