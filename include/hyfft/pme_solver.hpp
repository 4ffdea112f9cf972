// The reciprocal-space solve of smooth particle-mesh Ewald: from a grid of charges to one of potentials.
#pragma once

#include <array>
#include <hyfft/plan.hpp>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace hyfft {

/// Everything but the layouts must be the same on all ranks.
struct PmeProblem {
  Index3 size{};
  /// This rank's arrays, of charges and of potentials alike. If every rank leaves it empty, the solver
  /// chooses the layouts.
  std::vector<Layout> grid{};
  /// The order, 4 to 8, of the B-splines that spread the charges. Their knots lie on the grid's points.
  int order = 4;
  /// The influence function is the caller's, given by `PmeSolver::use_multiplier`, and `order` plays no part.
  bool borrows_multiplier = false;
  /// These three mean what they do in `Problem`.
  bool in_place = false;
  int computing_parts = 0;
  Wire wire = Wire::exact;
};

/// The energy and the virial. Below, m is a reciprocal lattice vector (with no factor of 2 pi), Q the
/// spectrum of the charges and G the influence function.
struct PmeSums {
  /// The sum of G |Q|^2 / 2 over all m. It has no self term and no neutralising background.
  double energy = 0;
  /// -dE / d(strain), in the order xx, yy, zz, xy, xz, yz. LAMMPS reports this, and GROMACS -1/2 of it.
  std::array<double, 6> virial{};
};

namespace detail {

struct PmeState;

/// `hyfft::PmeSolver` without its element type.
class HYFFT_API PmeSolver {
 public:
  PmeSolver(const Context& context, Element element, const PmeProblem& problem, const Options& options);
  PmeSolver(PmeSolver&& other) noexcept;
  PmeSolver& operator=(PmeSolver&& other) noexcept;
  PmeSolver(const PmeSolver&) = delete;
  PmeSolver& operator=(const PmeSolver&) = delete;
  ~PmeSolver();

  [[nodiscard]] const PmeProblem& problem() const;
  [[nodiscard]] const std::vector<Device>& devices() const;
  [[nodiscard]] Footprint footprint() const;
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] std::string timings() const;
  void synchronize() const;
  [[nodiscard]] Field make_grid() const;
  [[nodiscard]] const std::vector<Layout>& multiplier_layouts() const;
  [[nodiscard]] Field make_multiplier() const;
  void use_multiplier(const Pointers& multiplier);
  /// `shares` and `streams` may be null.
  void set_ewald(const Ewald& ewald, const Pointers* streams);
  void solve(const Pointers& charge, const Pointers& potential, const Pointers* shares,
             const Pointers* streams);
  [[nodiscard]] PmeSums solve_and_sum(const Pointers& charge, const Pointers& potential,
                                      const Pointers* streams);

 private:
  [[nodiscard]] PmeState& state() const;
  std::unique_ptr<PmeState> state_;
};

}  // namespace detail

/// The potential is backward(G forward(charge)), unscaled, where
///
///     G(m) = coulomb exp(-pi^2 m^2 / alpha^2) / (pi V m^2 B(m)),   G(0) = 0,
///
/// V is the cell's volume, and B the product of the splines' squared moduli. So the energy is half the sum of
/// charge times potential. One thread at a time may use a solver.
template <class Real>
class PmeSolver {
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                "a PME grid holds float or double");

 public:
  /// Collective over the context.
  PmeSolver(const Context& context, const PmeProblem& problem, const Options& options = {})
      : core_(context, detail::Traits<Real>::element, problem, options) {}

  /// These work as those of `Plan` do.
  [[nodiscard]] const PmeProblem& problem() const { return core_.problem(); }
  [[nodiscard]] const std::vector<Device>& devices() const { return core_.devices(); }
  [[nodiscard]] Footprint footprint() const { return core_.footprint(); }
  [[nodiscard]] std::string describe() const { return core_.describe(); }
  [[nodiscard]] std::string timings() const { return core_.timings(); }
  void synchronize() const { core_.synchronize(); }

  /// Collective. New arrays in the grid's layouts.
  [[nodiscard]] Field<Real> make_grid() const { return Field<Real>(core_.make_grid()); }

  /// Sets the cell and the constants for all later solves, and for all later replays of CUDA graphs that have
  /// captured one. Earlier solves keep their cell, even if they have not run yet. It does not wait, and must
  /// come before the first solve. The next solve checks the values, unless a graph has captured the solver:
  /// then this call does.
  void set_ewald(const Ewald& ewald) { core_.set_ewald(ewald, nullptr); }

  /// The same, ordered on `streams` as a solve is. If it is captured, each replay sets these values.
  void set_ewald(const Ewald& ewald, Streams streams) { core_.set_ewald(ewald, &streams.pointers_); }

  /// These three are for a solver that borrows its multiplier, which is G on the half spectrum, laid out as a
  /// real multiplier of a `Plan` is. Each solve reads what the arrays hold when it runs. The cell and alpha
  /// then serve only the virial.
  [[nodiscard]] const std::vector<Layout>& multiplier_layouts() const { return core_.multiplier_layouts(); }
  [[nodiscard]] Field<Real> make_multiplier() const { return Field<Real>(core_.make_multiplier()); }
  void use_multiplier(Arrays<const Real> multiplier) { core_.use_multiplier(multiplier.pointers_); }

  /// Collective. Arrays and streams are as for `Plan::convolve`.
  void solve(Arrays<const Real> charge, Arrays<Real> potential, Streams streams) {
    core_.solve(charge.pointers_, potential.pointers_, nullptr, &streams.pointers_);
  }
  void solve(Arrays<const Real> charge, Arrays<Real> potential) {
    core_.solve(charge.pointers_, potential.pointers_, nullptr, nullptr);
  }

  /// Collective. The same, and each of `devices()` gets its part's share of the sums, in its own memory and
  /// ordered on its stream. The shares of all ranks' parts add up to the whole.
  void solve_and_share(Arrays<const Real> charge, Arrays<Real> potential, Arrays<PmeSums> shares,
                       Streams streams) {
    core_.solve(charge.pointers_, potential.pointers_, &shares.pointers_, &streams.pointers_);
  }

  /// Collective. The same, but it waits, and returns the whole sums: the same bits on every rank and run.
  [[nodiscard]] PmeSums solve_and_sum(Arrays<const Real> charge, Arrays<Real> potential, Streams streams) {
    return core_.solve_and_sum(charge.pointers_, potential.pointers_, &streams.pointers_);
  }
  [[nodiscard]] PmeSums solve_and_sum(Arrays<const Real> charge, Arrays<Real> potential) {
    return core_.solve_and_sum(charge.pointers_, potential.pointers_, nullptr);
  }

 private:
  detail::PmeSolver core_;
};

}  // namespace hyfft
