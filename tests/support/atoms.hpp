// Systems of atoms, their PME results by the definitions in long double, and their arrays as a caller has
// them.
#pragma once

#include <hyfft/pme.hpp>
#include <optional>
#include <vector>

#include "tests/support/testing.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test {

using Triple = std::array<double, 3>;

struct System {
  Ewald ewald{};
  std::vector<Triple> positions{};
  std::vector<double> charges{};

  /// Adds an atom at those fractional coordinates. A float holds its position exactly.
  void add(const Triple& fractions, double charge);
  [[nodiscard]] std::array<long double, 3> fractions_of(std::size_t atom) const;
};

/// Charges from -1 to 1, in a `random_ewald` cell and its nearest images.
System random_system(const Index3& size, int atoms, unsigned seed);

struct AtomResults {
  PmeSums sums{};
  std::vector<Triple> forces{};
  std::vector<double> potentials{};
};

/// For Coulomb's interaction. It shares no code with the library.
AtomResults reference_pme(const System& system, const Index3& size, int order);

/// Each kind of result within `tolerance` of its largest expected value.
::testing::AssertionResult are_near(const AtomResults& found, const AtomResults& expected, double tolerance);

enum class Packing { packed, fours, planes };

/// How a caller holds its atoms. In `fours`, the charges and the potentials lie in the fourth places.
struct Storage {
  Packing atoms = Packing::packed;
  Packing forces = Packing::packed;
  bool adds = false;
  bool is_fixed_point = false;
};

/// This rank's arrays, with room for `problem.most_atoms` in each box. All else in them is poison.
template <class Real>
class AtomArrays {
 public:
  /// `all_boxes` are those of all ranks, and this rank's start at `first_box`.
  AtomArrays(const AtomsProblem& problem, std::vector<Layout> all_boxes, std::size_t first_box,
             Storage storage = {});

  /// Gives each atom to the box that it would be in after a shift by `shift` spacings along each axis.
  void load(const System& system, double shift = 0);
  /// Collective. The forces and potentials of all atoms. It fails the test if anything else was written.
  AtomResults read();

  std::vector<Atoms<Real>> atoms;
  std::vector<Forces<Real>> forces;

 private:
  struct Memory {
    Mirror inputs;
    Mirror outputs;
    std::vector<std::size_t> numbers{};
  };

  [[nodiscard]] std::size_t box_of(const System& system, std::size_t atom, double shift) const;

  AtomsProblem problem_;
  std::vector<Layout> all_boxes_;
  std::size_t first_box_;
  Storage storage_;
  std::size_t all_atoms_ = 0;
  Parts parts_;
  std::vector<Memory> memory_;
};

/// Collective. A `Pme` with the arrays for it.
template <class Real>
struct Simulation {
  Simulation(const Context& context, const AtomsProblem& problem, const Options& options = {},
             Storage storage = {});

  AtomResults compute(const System& system, double shift = 0) {
    arrays.load(system, shift);
    pme.set_ewald(system.ewald);
    const PmeSums sums = pme.compute_and_sum(arrays.atoms, arrays.forces);
    AtomResults results = arrays.read();
    results.sums = sums;
    return results;
  }

  Pme<Real> pme;
  AtomArrays<Real> arrays;
};

}  // namespace hyfft::test
