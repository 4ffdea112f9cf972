// Pme with bad problems, bad arguments and bad atoms.
#include <cmath>

#include "tests/support/atoms.hpp"

namespace hyfft::test::bad_atoms_tests {
namespace {

constexpr Index3 size{24, 10, 12};

AtomsProblem in_slabs(const Context& context) {
  return {.size = size, .most_atoms = 80, .boxes = context.split(size, {0, 1, 1})};
}

TEST(BadAtoms, BadProblemsAreRefusedOnAllRanks) {
  const Context context(MPI_COMM_WORLD, devices(1));
  const auto refuses = [&](const std::function<void(AtomsProblem&)>& corrupt, const char* words) {
    AtomsProblem problem = in_slabs(context);
    if (rank() == ranks() - 1) corrupt(problem);
    return fails_alike_everywhere([&] { Pme<float>(context, problem); }, words);
  };
  EXPECT_TRUE(refuses([](AtomsProblem& p) { p.order = 9; }, "AtomsProblem::order is 9"));
  EXPECT_TRUE(refuses([](AtomsProblem& p) { p.most_atoms = -1; }, "most_atoms is -1"));
  EXPECT_TRUE(refuses([](AtomsProblem& p) { p.most_atoms = Index{1} << 29; }, "from 0 to 2^28"));
  EXPECT_TRUE(refuses([](AtomsProblem& p) { p.stray = -1; }, "cannot be negative"));
  EXPECT_TRUE(refuses([](AtomsProblem& p) { p.size[2] = Index{1} << 31; }, "the limits"));
  EXPECT_TRUE(refuses([](AtomsProblem& p) { p.size = {1 << 13, 1 << 13, 1 << 13}; }, "2^38 in all"));
  EXPECT_TRUE(
      refuses([](AtomsProblem& p) { p.size[2] = p.boxes[0].box.upper[2] = 3; }, "need that many points"));
  EXPECT_TRUE(refuses([](AtomsProblem& p) { ++p.boxes[0].box.upper[1]; }, "entry 0 of AtomsProblem::boxes"));
  EXPECT_TRUE(refuses([](AtomsProblem& p) { --p.boxes[0].box.upper[1]; }, "leave a gap"));
  if (ranks() == 1) return;
  EXPECT_TRUE(refuses([](AtomsProblem& p) { p.stray = 2; }, "AtomsProblem::stray"));
  EXPECT_TRUE(refuses([](AtomsProblem& p) { p.interaction = Interaction::dispersion; }, "the interaction"));
}

TEST(BadAtoms, BadArgumentsAreRefusedAndLeaveThePmeUsable) {
  if (ranks() > 1) GTEST_SKIP() << "with several ranks, a refused call ends the Pme";
  const Context context(MPI_COMM_WORLD, devices(2));
  Simulation<float> simulation(context, in_slabs(context));
  const System system = random_system(size, 80, 1);
  simulation.arrays.load(system);
  using A = std::vector<Atoms<float>>;
  using F = std::vector<Forces<float>>;
  const auto refuses = [&](const std::function<void(A&, F&)>& corrupt, const char* words) {
    A atoms = simulation.arrays.atoms;
    F forces = simulation.arrays.forces;
    corrupt(atoms, forces);
    return says(error_of([&] { simulation.pme.compute(atoms, forces); }), words);
  };
  EXPECT_TRUE(refuses([](A&, F&) {}, "no cell yet"));
  simulation.pme.set_ewald(system.ewald);
  EXPECT_TRUE(refuses([](A& a, F&) { a.pop_back(); }, "1 sets of atoms, but there are 2 boxes"));
  EXPECT_TRUE(refuses([](A&, F& f) { f.clear(); }, "0 sets of forces"));
  EXPECT_TRUE(
      refuses([](A& a, F&) { a[1].count = 81; }, "box 1 has 81 atoms, but AtomsProblem::most_atoms is 80"));
  EXPECT_TRUE(refuses([](A& a, F&) { a[1].count = -1; }, "has -1 atoms"));
  EXPECT_TRUE(refuses([](A& a, F&) { a[0].charges.data = nullptr; }, "the charges of box 0 are null"));
  EXPECT_TRUE(refuses([](A& a, F&) { a[0].positions.stride = -3; }, "a stride of -3"));
  EXPECT_TRUE(refuses([](A&, F& f) { f[0].reals.stride = 2; }, "the strides 2 and 1"));
  EXPECT_TRUE(refuses([](A&, F& f) { f[0].reals = {f[0].reals.data, 1, 2}; }, "the strides 1 and 2"));
  EXPECT_TRUE(
      refuses([](A&, F& f) { f[0].potentials.data = f[0].reals.data + 5; }, "overlap the forces of box 0"));
  EXPECT_TRUE(
      refuses([](A&, F& f) { f[0].fixed_point.data = reinterpret_cast<std::int64_t*>(f[0].reals.data + 1); },
              "not aligned to 8"));
  EXPECT_TRUE(refuses([](A&, F& f) { f[0].fixed_point_scale = NAN; }, "must be finite"));
  std::vector<float> on_host(240);
  if (on_gpu()) {
    EXPECT_TRUE(refuses([&](A&, F& f) { f[0].reals.data = on_host.data(); }, "not in the memory of"));
  }
  EXPECT_TRUE(are_near(simulation.compute(system), reference_pme(system, size, 4), 1e-5));
}

// The bad atom is the last one, which lies in the first box.
TEST(BadAtoms, ABadAtomIsNamedOnAllRanks) {
  const Context context(MPI_COMM_WORLD, devices(ranks() == 1 ? 3 : 1));
  System sound = random_system(size, 79, 2);
  sound.add({0.01, 0.5, 0.5}, 1);
  const auto expect_named = [&](const std::function<void(System&)>& corrupt, const std::string& words) {
    Simulation<float> simulation(context, in_slabs(context));
    System system = sound;
    corrupt(system);
    const std::string error = error_of([&] { simulation.compute(system); });
    EXPECT_TRUE(says(error, words));
    if (rank() == 0) {
      EXPECT_TRUE(says(error, "atom " + std::to_string(simulation.arrays.atoms[0].count - 1) + " of box 0"));
    }
    if (ranks() > 1) return;
    EXPECT_TRUE(std::ranges::all_of(simulation.arrays.read().potentials,
                                    [](double value) { return std::isnan(value); }));
    EXPECT_TRUE(are_near(simulation.compute(sound), reference_pme(sound, size, 4), 1e-5));
  };
  expect_named([](System& system) { system.positions.back()[1] = NAN; }, "has a position that is not finite");
  expect_named([](System& system) { system.positions.back()[2] = -HUGE_VAL; },
               "has a position that is not finite");
  expect_named([](System& system) { system.charges.back() = NAN; }, "has a charge that is not finite");
}

TEST(BadAtoms, AnAtomMayStrayAsFarAsWasSaidAndNoFurther) {
  const Context context(MPI_COMM_WORLD, devices(ranks() == 1 ? 3 : 1));
  AtomsProblem problem = in_slabs(context);
  problem.stray = 2;
  const Index first_width =
      (size[0] + std::ssize(context.devices()) * ranks() - 1) / (std::ssize(context.devices()) * ranks());
  for (const double side : {-1, 1}) {
    Simulation<double> simulation(context, problem);
    const auto beyond_first_box = [&](double spacings) {
      System system = random_system(size, 0, 3);
      for (int plane = 0; plane < size[0]; ++plane)
        system.add({(plane + 0.5 + side * 2.5) / size[0], 0.1 * plane, 0.3}, 1);
      system.add({(side > 0 ? static_cast<double>(first_width) + spacings : -spacings) / size[0], 0.5, 0.5},
                 1);
      return system;
    };
    System system = beyond_first_box(1.99);
    EXPECT_TRUE(are_near(simulation.compute(system, -2 * side), reference_pme(system, size, 4), 1e-11));
    system = beyond_first_box(2.01);
    EXPECT_TRUE(says(error_of([&] { simulation.compute(system, -2.02 * side); }),
                     "by more than AtomsProblem::stray, which is 2"));
  }
}

TEST(BadAtoms, ACallThatDoesNotWaitIsReportedLater) {
  const Context context(MPI_COMM_WORLD, devices(1));
  System system = random_system(size, 80, 4);
  system.charges[7] = HUGE_VAL;
  Simulation<double> simulation(context, in_slabs(context), {}, {.is_fixed_point = true});
  simulation.arrays.load(system);
  simulation.pme.set_ewald(system.ewald);
  const auto call = [&] {
    simulation.pme.compute(simulation.arrays.atoms, simulation.arrays.forces, Stream{});
  };
  EXPECT_EQ(error_of(call), "no error");
  EXPECT_TRUE(says(error_of([&] { simulation.pme.synchronize(); }), "has a charge that is not finite"));
  EXPECT_EQ(simulation.arrays.read().forces[0][0], 0x5p60 / 0x1p44);
  if (ranks() > 1) return;
  simulation.arrays.load(system);
  call();
  simulation.arrays.read();  // waits for stream 0
  EXPECT_TRUE(says(error_of(call), "atom 7 of box 0 has a charge"));
}

TEST(BadAtoms, OverflowsAreErrors) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  const Context context(MPI_COMM_WORLD, devices(1));
  System system = random_system(size, 20, 5);
  for (double& charge : system.charges) charge *= 1e22;
  EXPECT_TRUE(says(error_of([&] { Simulation<float>(context, in_slabs(context)).compute(system); }),
                   "overflows in float"));
  EXPECT_TRUE(
      says(error_of([&] {
             Simulation<double>(context, in_slabs(context), {}, {.is_fixed_point = true}).compute(system);
           }),
           "overflows in fixed point"));
}

TEST(UnitAtoms, ParametersAreFastAndBadOnesAreRefused) {
  const std::array<Triple, 3> cell{{{7.1, 0, 0}, {1, 9.3, 0}, {0, 0, 0.01}}};
  for (const Interaction interaction : {Interaction::coulomb, Interaction::dispersion}) {
    Index last = 0;
    for (const double tolerance : {1e-1, 1e-2, 1e-3, 1e-5, 1e-8}) {
      const PmeParameters chosen = choose_pme_parameters(cell, 0.9, tolerance, 5, interaction);
      EXPECT_GT(chosen.size[0], last);
      last = chosen.size[0];
      EXPECT_GE(chosen.size[2], 5);
      for (Index rest : chosen.size) {
        for (const Index prime : {2, 3, 5, 7}) {
          while (rest % prime == 0) rest /= prime;
        }
        EXPECT_EQ(rest, 1);
      }
    }
  }
  const double x =
      std::pow(choose_pme_parameters(cell, 0.9, 1e-3, 4, Interaction::dispersion).alpha * 0.9, 2);
  EXPECT_NEAR(std::exp(-x) * (1 + x + x * x / 2), 1e-3, 1e-12);
  EXPECT_TRUE(says(error_of([&] { choose_pme_parameters({}, 1, 1e-4); }), "which is flat"));
  EXPECT_TRUE(says(error_of([&] { choose_pme_parameters(cell, 0, 1e-4); }), "the cutoff is 0"));
  EXPECT_TRUE(says(error_of([&] { choose_pme_parameters(cell, 1, NAN); }), "the tolerance is nan"));
  EXPECT_TRUE(says(error_of([&] { choose_pme_parameters(cell, 1, 1e-4, 3); }), "the order is 3"));
  EXPECT_TRUE(says(error_of([&] { choose_pme_parameters(cell, 1e-9, 1e-4); }), "the limit is 2^30"));
}

}  // namespace
}  // namespace hyfft::test::bad_atoms_tests
