// Pme, from atoms to forces, against the reference.
#include "tests/support/atoms.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "tests/support/pme_reference.hpp"

namespace hyfft::test::atoms_tests {
namespace {

template <class Real>
constexpr double tolerance = sizeof(Real) == sizeof(float) ? 1e-5 : 1e-12;

AtomsProblem in_bricks(const Context& context, const Index3& size, Index most_atoms, int order = 4) {
  return {.size = size, .most_atoms = most_atoms, .order = order, .boxes = context.split(size, {0, 0, 0})};
}

// Each call has another cell and another number of atoms, and they stray as far as they may.
template <class Real>
void expect_right(const Context& context, const AtomsProblem& problem, const Options& options, int seed) {
  const Storage storage{static_cast<Packing>(seed % 3), static_cast<Packing>(seed / 3 % 3), seed % 4 == 3,
                        seed % 7 < 2};
  Simulation<Real> simulation(context, problem, options, storage);
  SCOPED_TRACE(simulation.pme.describe());
  for (const int call : {0, 1}) {
    const System system =
        random_system(problem.size, static_cast<int>(problem.most_atoms) >> call, 2 * seed + call);
    const double shift = static_cast<double>(problem.stray) * (call == 0 ? 0.999 : -0.999);
    EXPECT_TRUE(are_near(simulation.compute(system, shift),
                         reference_pme(system, problem.size, problem.order), tolerance<Real>))
        << "seed " << seed << ", call " << call;
  }
}

TEST(Atoms, RandomProblems) {
  for (int seed = first_seed(); seed < first_seed() + count_or(on_gpu() ? 20 : 30) && !HasFailure(); ++seed) {
    Case drawn = random_case(5000 * ranks() + seed, ranks(), 14);
    AtomsProblem problem{.most_atoms = 40 + seed % 50, .order = 4 + seed % 5, .stray = seed % 3};
    for (int axis = 0; axis < 3; ++axis) problem.size[axis] = drawn.size[axis] + problem.order - 1;
    problem.size[seed % 3] += seed % 4 * 7;
    if (seed % 8 != 0) problem.boxes = my_layouts(drawn, random_tiling(seed, problem.size, drawn.parts(), 1));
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

// Such a grid has wide tiles along all axes, and remainders too thin to be tiles. Most of it is a vacuum.
TEST(Atoms, ALargeGridGivesWhatItsPeriodicCellGives) {
  constexpr Index3 cell_size{11, 19, 11};
  constexpr Index3 copies{9, 6, 9};
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  const System cell = random_system(cell_size, 3, 1);
  const AtomResults of_cell = reference_pme(cell, cell_size, 6);
  System system{cell.ewald};
  AtomResults expected;
  Index3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = cell_size[axis] * copies[axis];
    for (double& component : system.ewald.cell[axis]) component *= static_cast<double>(copies[axis]);
  }
  for_each_point({{}, copies}, [&](const Index3& copy) {
    for (Triple position : cell.positions) {
      for (int axis = 0; axis < 3; ++axis) {
        for (int i = 0; i < 3; ++i) position[i] += static_cast<double>(copy[axis]) * cell.ewald.cell[axis][i];
      }
      system.positions.push_back(position);
    }
    std::ranges::copy(cell.charges, std::back_inserter(system.charges));
    std::ranges::copy(of_cell.forces, std::back_inserter(expected.forces));
    std::ranges::copy(of_cell.potentials, std::back_inserter(expected.potentials));
  });
  Simulation<double> simulation(Context(MPI_COMM_WORLD, devices(1)),
                                {.size = size, .most_atoms = std::ssize(system.charges), .order = 6},
                                {.kernels = Kernels::cufft});
  AtomResults found = simulation.compute(system);
  EXPECT_NEAR(found.sums.energy / of_cell.sums.energy, (Box{{}, copies}.volume()), 1e-9);
  found.sums = {};
  EXPECT_TRUE(are_near(found, expected, 1e-11));
}

/// A background, and a cluster of one sign whose sums are too large for 32 bits.
System with_cluster(const Index3& size, int atoms, double width) {
  System system = random_system(size, 60, 3);
  std::mt19937 random(4);
  std::uniform_real_distribution<double> offset(0, width);
  for (int atom = 0; atom < atoms; ++atom)
    system.add({0.99 + offset(random), 0.49 + offset(random), offset(random)}, -0.5 - offset(random));
  return system;
}

TEST(Atoms, AnyOrderOfTheAtomsGivesTheSameBits) {
  const Context context(MPI_COMM_WORLD, devices(2));
  constexpr Index3 size{20, 18, 36};
  const auto expect_same = [&](auto simulation, const System& system) {
    const AtomResults first = simulation.compute(system);
    std::vector<std::size_t> order(system.charges.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937(1));
    System shuffled{system.ewald};
    AtomResults expected{first.sums};
    for (const std::size_t atom : order) {
      shuffled.positions.push_back(system.positions[atom]);
      shuffled.charges.push_back(system.charges[atom]);
      expected.forces.push_back(first.forces[atom]);
      expected.potentials.push_back(first.potentials[atom]);
    }
    EXPECT_TRUE(are_near(simulation.compute(shuffled), expected, 0));
    EXPECT_TRUE(are_near(simulation.compute(system), first, 0));
  };
  expect_same(Simulation<float>(context, in_bricks(context, size, 2000)), random_system(size, 2000, 1));
  expect_same(Simulation<float>(context, in_bricks(context, size, 700, 5)), with_cluster(size, 600, 0.1));
  expect_same(Simulation<double>(context, in_bricks(context, size, 700)), with_cluster(size, 600, 0.1));
}

TEST(Atoms, AnyDensityAndAnyChargesAreRight) {
  const Context context(MPI_COMM_WORLD, devices(1));
  constexpr Index3 size{12, 10, 20};
  Simulation<float> in_single(context, in_bricks(context, size, 3100));
  Simulation<double> in_double(context, in_bricks(context, size, 3100));
  const auto expect_right = [&](const System& system, const char* name) {
    const AtomResults expected = reference_pme(system, size, 4);
    EXPECT_TRUE(are_near(in_single.compute(system), expected, 2 * tolerance<float>)) << name;
    EXPECT_TRUE(are_near(in_double.compute(system), expected, tolerance<double>)) << name;
  };
  expect_right(with_cluster(size, 3000, 0.008), "all in one cell of the grid");
  expect_right(with_cluster(size, 500, 0.2), "a droplet");
  for (const double unit : {0x1p-62, 0x1p62}) {  // about an electron's charge in coulombs, and its inverse
    System system = random_system(size, 50, 5);
    for (double& charge : system.charges) charge *= unit;
    system.ewald.coulomb /= unit;
    expect_right(system, "other units");
  }
  System mixed = random_system(size, 50, 6);
  for (std::size_t atom = 0; atom < 30; ++atom)
    mixed.charges[atom] *= std::ldexp(atom % 5 == 0 ? 0 : 1, -3 * static_cast<int>(atom));
  expect_right(mixed, "charges of many sizes");
  expect_right({mixed.ewald}, "no atoms");
}

TEST(Atoms, AtomsOnTheEdgesOfTheCellAndFarFromItAreWrapped) {
  const Context context(MPI_COMM_WORLD, devices(2));
  constexpr Index3 size{16, 16, 16};
  Simulation<double> simulation(context, in_bricks(context, size, 3, 8));
  System system{
      {{{{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}}, 2}, {{0, 0, 0}, {0.125, 1, 1.875}, {0.3, 0.7, 1.1}}, {1, -2, 1}};
  const AtomResults expected = reference_pme(system, size, 8);
  system.positions[0] = {-1e-30, 2, -0x1p40};
  system.positions[1] = {-1.875, 1e9 + 1, -0.125};
  EXPECT_TRUE(are_near(simulation.compute(system), expected, tolerance<double>));
}

TEST(Atoms, ForcesPotentialsAndTheVirialAreDerivativesOfTheEnergy) {
  const Context context(MPI_COMM_WORLD, devices(1));
  constexpr Index3 size{13, 10, 12};
  constexpr double step = 1e-5;
  for (const Interaction interaction : {Interaction::coulomb, Interaction::dispersion}) {
    AtomsProblem problem = in_bricks(context, size, 9, 6);
    problem.interaction = interaction;
    Simulation<double> simulation(context, problem);
    const System system = random_system(size, 9, 7);
    const auto derivative = [&](const std::function<void(System&, double)>& change) {
      const auto energy = [&](double by) {
        System changed = system;
        change(changed, by);
        return simulation.compute(changed).sums.energy;
      };
      return (energy(step) - energy(-step)) / (2 * step);
    };
    const AtomResults found = simulation.compute(system);
    AtomResults expected{.sums = {found.sums.energy}, .forces = {{}}};
    expected.potentials = {derivative([](System& changed, double by) { changed.charges[0] += by; })};
    for (int i = 0; i < 3; ++i)
      expected.forces[0][i] = -derivative([&](System& changed, double by) { changed.positions[0][i] += by; });
    for (int entry = 0; const auto& [a, b] : {std::pair{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}) {
      expected.sums.virial[entry++] = -derivative([a = a, b = b](System& changed, double by) {
        for (Triple& vector : changed.positions) vector[a] += by * vector[b];
        for (Triple& vector : changed.ewald.cell) vector[a] += by * vector[b];
      });
    }
    EXPECT_TRUE(are_near(found, expected, 1e-6)) << static_cast<int>(interaction);
  }
}

/// What the direct sum leaves to the reciprocal one of -C6 / r^6, summed over the images within `reach`. Each
/// atom meets itself too. Beyond `reach`, the atoms are taken to be spread evenly.
AtomResults sum_dispersion_directly(const System& system, double volume, int images, double reach) {
  const double alpha = system.ewald.alpha;
  const std::size_t count = system.charges.size();
  AtomResults results{.forces = std::vector<Triple>(count)};
  for_each_point(
      {{-images, -images, -images}, {images + 1, images + 1, images + 1}}, [&](const Index3& image) {
        for (std::size_t pair = 0; pair < count * count; ++pair) {
          const std::size_t a = pair / count;
          const std::size_t b = pair % count;
          Triple apart{};
          for (int i = 0; i < 3; ++i) {
            apart[i] = system.positions[a][i] - system.positions[b][i];
            for (int axis = 0; axis < 3; ++axis)
              apart[i] += static_cast<double>(image[axis]) * system.ewald.cell[axis][i];
          }
          const double r = std::hypot(apart[0], apart[1], apart[2]);
          if (r > reach) continue;
          const double c6 = system.charges[a] * system.charges[b];
          const double x = alpha * alpha * r * r;
          const double potential =
              r == 0 ? -std::pow(alpha, 6) / 6 : (std::exp(-x) * (1 + x + x * x / 2) - 1) / std::pow(r, 6);
          results.sums.energy += c6 * potential / 2;
          for (int i = 0; i < 3 && r > 0; ++i)
            results.forces[a][i] +=
                c6 * (6 * potential + std::pow(alpha, 6) * std::exp(-x)) * apart[i] / (r * r);
        }
      });
  results.sums.energy -= std::pow(std::reduce(system.charges.begin(), system.charges.end()), 2) * 2 *
                         std::numbers::pi / (3 * volume * std::pow(reach, 3));
  return results;
}

TEST(Atoms, DispersionIsThatOfADirectSum) {
  const Context context(MPI_COMM_WORLD, devices(2));
  constexpr Index3 size{24, 27, 25};
  System system{{{{{2, 0, 0}, {0.3, 2.25, 0}, {-0.2, 0.4, 2}}}, 1.6, 138.9}};
  std::mt19937 random(8);
  std::uniform_real_distribution<double> draw;
  for (int atom = 0; atom < 5; ++atom)
    system.add({draw(random), draw(random), draw(random)}, 0.3 + 0.1 * atom);
  const AtomResults expected = sum_dispersion_directly(system, 9, 14, 24);

  AtomsProblem problem = in_bricks(context, size, 5, 8);
  problem.interaction = Interaction::dispersion;
  for (AtomResults found : {Simulation<double>(context, problem).compute(system),
                            Simulation<float>(context, problem).compute(system)}) {
    found.sums.virial = {};
    EXPECT_TRUE(are_near(found, expected, 5e-6));
  }
}

// The cutoff's error is that of Kolafa and Perram, and the grid's is measured against a far finer one.
TEST(Atoms, ChosenParametersBalanceTheErrorsOfTheGridAndTheCutoff) {
  if (ranks() > 1 || on_gpu()) GTEST_SKIP() << "the host of one rank is enough";
  const Context context(MPI_COMM_WORLD, devices(1));
  constexpr int count = 4000;
  constexpr double cutoff = 1.2;
  for (const auto& [share, order] : {std::pair{1e-3, 4}, {1e-4, 5}, {1e-6, 8}}) {
    System system{{{{{4, 0, 0}, {0.5, 4.5, 0}, {0, -0.5, 5}}}}};
    const PmeParameters chosen = choose_pme_parameters(system.ewald.cell, cutoff, share, order);
    EXPECT_NEAR(std::erfc(chosen.alpha * cutoff) / share, 1, 1e-9);
    system.ewald.alpha = chosen.alpha;
    std::mt19937 random(9);
    std::uniform_real_distribution<double> draw;
    for (int atom = 0; atom < count; ++atom)
      system.add({draw(random), draw(random), draw(random)}, 1 - atom % 2 * 2);

    const auto forces = [&](const Index3& size, int of_order) {
      return Simulation<double>(context, {size, count, of_order}).compute(system).forces;
    };
    const std::vector<Triple> found = forces(chosen.size, order);
    const std::vector<Triple> exact = forces({2 * chosen.size[0], 2 * chosen.size[1], 2 * chosen.size[2]}, 8);
    double squares = 0;
    for (int i = 0; i < 3 * count; ++i) squares += std::pow(found[i / 3][i % 3] - exact[i / 3][i % 3], 2);
    const double of_cutoff =
        2 * std::sqrt(count / (cutoff * 90)) * std::exp(-std::pow(chosen.alpha * cutoff, 2));
    const double ratio = std::sqrt(squares / count) / of_cutoff;
    EXPECT_TRUE(ratio > 0.4 && ratio < 1.5) << ratio << " at order " << order;
  }
}

TEST(Atoms, TuningAndTimingsWork) {
  const Context context(MPI_COMM_WORLD, devices(2));
  constexpr Index3 size{16, 12, 10};
  Simulation<double> simulation(
      context, in_bricks(context, size, 30),
      {.effort = Effort::measure, .cache_dir = "", .tune_seconds = 0.001, .timings = true});
  const System system = random_system(size, 30, 10);
  EXPECT_TRUE(are_near(simulation.compute(system), reference_pme(system, size, 4), tolerance<double>));
  EXPECT_TRUE(says(simulation.pme.describe(), "tuned"));
  const nlohmann::json seconds = nlohmann::json::parse(simulation.pme.timings())["phase_seconds"];
  for (const char* phase : {"spread", "halo_add", "solve", "halo_fill", "gather"})
    EXPECT_GT(seconds[phase], 0) << phase;
}

}  // namespace
}  // namespace hyfft::test::atoms_tests
