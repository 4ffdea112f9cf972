// The reciprocal-space part of smooth particle-mesh Ewald, from atoms to forces.
#pragma once

#include <array>
#include <hyfft/atoms.hpp>
#include <hyfft/pme_solver.hpp>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace hyfft {

/// Everything but `most_atoms` and `boxes` must be the same on all ranks.
struct AtomsProblem {
  Index3 size{};         ///< of the grid
  Index most_atoms = 0;  ///< on any one of this rank's parts
  int order = 4;         ///< of the B-splines: 4 to 8
  /// This rank's boxes, each with the device that holds its atoms; strides play no part. An atom belongs to
  /// the box that holds its fractional coordinates times `size`. If every rank leaves this empty, all atoms
  /// are on the first device of rank 0.
  std::vector<Layout> boxes{};
  /// How far an atom may lie beyond its box, in spacings of the grid along each axis.
  Index stray = 1;
  Interaction interaction = Interaction::coulomb;
  int computing_parts = 0;  ///< as in `Problem`
};

struct PmeParameters {
  double alpha = 0;
  Index3 size{};
};

/// Chooses alpha so that the pair potential of the direct sum has fallen, at the cutoff, to `tolerance` times
/// the whole one. The grid is the coarsest fast one whose error in the forces is estimated to be no larger
/// than that of the cutoff. The rows of `cell` are its edges.
HYFFT_API PmeParameters choose_pme_parameters(const std::array<std::array<double, 3>, 3>& cell, double cutoff,
                                              double tolerance, int order = 4,
                                              Interaction interaction = Interaction::coulomb);

namespace detail {

struct AtomsState;

/// `hyfft::Pme` without its element type.
class HYFFT_API Pme {
 public:
  Pme(const Context& context, Element element, const AtomsProblem& problem, const Options& options);
  Pme(Pme&& other) noexcept;
  Pme& operator=(Pme&& other) noexcept;
  Pme(const Pme&) = delete;
  Pme& operator=(const Pme&) = delete;
  ~Pme();

  [[nodiscard]] const AtomsProblem& problem() const;
  [[nodiscard]] const std::vector<Device>& devices() const;
  [[nodiscard]] Footprint footprint() const;
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] std::string timings() const;
  void synchronize() const;
  /// `shares` and `streams` may be null.
  void set_ewald(const Ewald& ewald, const Pointers* streams);
  void compute(const Structs& atoms, const Structs& forces, const Pointers* shares, const Pointers* streams);
  [[nodiscard]] PmeSums compute_and_sum(const Structs& atoms, const Structs& forces, const Pointers* streams);

 private:
  [[nodiscard]] AtomsState& state() const;
  std::unique_ptr<AtomsState> state_;
};

}  // namespace detail

/// Spreads the charges, solves as `PmeSolver` does, and gathers the forces, on a grid of its own. The results
/// have the same bits in every run, and for any order of each part's atoms. One thread at a time may use it.
///
/// A position or charge that is not finite, an atom that has strayed too far, and a force that overflows are
/// found on the device. A call that waits throws for them. After one that does not, the results are NaN, and
/// `synchronize` or a later call throws.
template <class Real>
class Pme {
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>, "PME works in float or double");

 public:
  /// Collective over the context.
  Pme(const Context& context, const AtomsProblem& problem, const Options& options = {})
      : core_(context, detail::Traits<Real>::element, problem, options) {}

  /// These work as those of `PmeSolver` do.
  [[nodiscard]] const AtomsProblem& problem() const { return core_.problem(); }
  [[nodiscard]] const std::vector<Device>& devices() const { return core_.devices(); }
  [[nodiscard]] Footprint footprint() const { return core_.footprint(); }
  [[nodiscard]] std::string describe() const { return core_.describe(); }
  [[nodiscard]] std::string timings() const { return core_.timings(); }
  void synchronize() const { core_.synchronize(); }
  void set_ewald(const Ewald& ewald) { core_.set_ewald(ewald, nullptr); }
  void set_ewald(const Ewald& ewald, Streams streams) { core_.set_ewald(ewald, &streams.pointers_); }

  /// Collective. Streams are as for `Plan::forward`.
  void compute(PerBox<Atoms<Real>> atoms, PerBox<Forces<Real>> forces, Streams streams) {
    core_.compute(atoms.structs_, forces.structs_, nullptr, &streams.pointers_);
  }
  void compute(PerBox<Atoms<Real>> atoms, PerBox<Forces<Real>> forces) {
    core_.compute(atoms.structs_, forces.structs_, nullptr, nullptr);
  }

  /// Collective. The same with the energy and the virial, as `PmeSolver::solve_and_share` gives them.
  void compute_and_share(PerBox<Atoms<Real>> atoms, PerBox<Forces<Real>> forces, Arrays<PmeSums> shares,
                         Streams streams) {
    core_.compute(atoms.structs_, forces.structs_, &shares.pointers_, &streams.pointers_);
  }

  /// Collective. The same, but it waits, and returns the whole sums on every rank.
  [[nodiscard]] PmeSums compute_and_sum(PerBox<Atoms<Real>> atoms, PerBox<Forces<Real>> forces,
                                        Streams streams) {
    return core_.compute_and_sum(atoms.structs_, forces.structs_, &streams.pointers_);
  }
  [[nodiscard]] PmeSums compute_and_sum(PerBox<Atoms<Real>> atoms, PerBox<Forces<Real>> forces) {
    return core_.compute_and_sum(atoms.structs_, forces.structs_, nullptr);
  }

 private:
  detail::Pme core_;
};

}  // namespace hyfft
