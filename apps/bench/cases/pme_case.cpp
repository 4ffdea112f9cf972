// The benchmark of PME solves: order 4, a triclinic cell, out of place. Rank 0 holds the whole reference.
#include <algorithm>
#include <cmath>

#include "apps/bench/cases/case.hpp"
#include "apps/bench/reference/pme_reference.hpp"
#include "apps/common/layouts.hpp"
#include "apps/common/timeout.hpp"

namespace app {
namespace {

/// The grid's points are about 0.1 nm apart. Alpha is three times the usual value for that spacing, so that
/// no mode is too weak for the check to see.
hyfft::Ewald ewald_for(const Index3& size) {
  hyfft::Ewald ewald{
      .cell = {{{0.1, 0, 0}, {0.02, 0.1, 0}, {-0.03, 0.04, 0.09}}}, .alpha = 9, .coulomb = 138.935};
  for (int axis = 0; axis < 3; ++axis) {
    for (double& component : ewald.cell[axis]) component *= static_cast<double>(size[axis]);
  }
  return ewald;
}

hyfft::PmeProblem problem_of(const Case::Setup& setup) {
  const BenchRequest& request = setup.request;
  return {.size = request.grid().size,
          .grid = make_problem(setup.team.context, request.grid(), request.layout).field,
          .order = 4,
          .in_place = request.in_place,
          .computing_parts = request.computing_parts.value(),
          .wire = request.wire_format()};
}

std::vector<double> as_list(const hyfft::PmeSums& sums) {
  const auto [xx, yy, zz, xy, xz, yz] = sums.virial;
  return {sums.energy, xx, yy, zz, xy, xz, yz};
}

/// Collective. Returns on every rank the relative error that rank 0 finds.
template <class Real>
double error_at_root(const std::vector<Real>& found, const std::vector<double>& expected, MPI_Comm ranks) {
  double difference = 0;
  double whole = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    difference += std::norm(found[i] - expected[i]);
    whole += std::norm(expected[i]);
  }
  double error = std::sqrt(difference / whole);
  with_timeout([&] { MPI_Bcast(&error, 1, MPI_DOUBLE, 0, ranks); });
  return error;
}

template <class Real>
class PmeCase {
 public:
  explicit PmeCase(const Case::Setup& setup)
      : request_(setup.request),
        case_(setup),
        solver_(case_.make<hyfft::PmeSolver<Real>>(problem_of(setup))) {
    solver_.set_ewald(ewald_);
    case_.agree([&] {
      for (std::size_t part = 0; part < solver_.devices().size(); ++part)
        shares_.push_back(allocate<hyfft::PmeSums>(part, 1));
      if (!is_root()) return;
      reference_ = make_pme_reference(size_, ewald_, setup.team.context.devices().front());
      whole_charge_.assign(reference_.charge.begin(), reference_.charge.end());
      whole_potential_.resize(whole_charge_.size());
    });
  }

  Figures measure() {
    auto charge = solver_.make_grid();
    auto potential = solver_.make_grid();
    charge.scatter_from(whole_charge_.data());
    const Work solve = [&] {
      if (request_.has_sums) {
        solver_.solve_and_share(charge, potential, shares_, case_.harness().streams());
      } else {
        solver_.solve(charge, potential, case_.harness().streams());
      }
    };
    solve();
    case_.harness().synchronize();
    potential.gather_to(whole_potential_.data());
    case_.check("potential", error_at_root(whole_potential_, reference_.potential, case_.ranks()));
    if (request_.has_sums)
      case_.check("energy and virial",
                  error_at_root(add_up_shares(), as_list(reference_.sums), case_.ranks()));

    return case_.finish(solver_,
                        {.forward = solve,
                         .copy = case_.plain_copy(charge, potential),
                         .baseline = request_.has_rival_library() ? make_checked_baseline() : Work()});
  }

 private:
  template <class T>
  T* allocate(std::size_t part, Index count) {
    return static_cast<T*>(
        memory_.emplace_back(case_.harness().allocate(part, count * Index{sizeof(T)})).get());
  }

  [[nodiscard]] std::vector<double> add_up_shares() const {
    std::vector<double> sums = as_list({});
    for (std::size_t part = 0; part < shares_.size(); ++part) {
      hyfft::PmeSums share;
      case_.harness().transfer(part, shares_[part], &share, sizeof(share));
      std::ranges::transform(as_list(share), sums, sums.begin(), std::plus());
    }
    with_timeout([&] {
      MPI_Allreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()), MPI_DOUBLE, MPI_SUM,
                    case_.ranks());
    });
    return sums;
  }

  Work make_checked_baseline() {
    Work work = [] {};
    std::vector<double> sums = as_list({});
    case_.agree([&] {
      if (is_root()) work = run_baseline_once(sums);
    });
    const auto check = [&](const char* what, double error) {
      if (!case_.is_rounding(error))
        fail("the baseline's {} result is wrong: its relative error is {:.1e}", what, error);
    };
    check("potential", error_at_root(whole_potential_, reference_.potential, case_.ranks()));
    if (request_.has_sums)
      check("energy and virial", error_at_root(sums, as_list(reference_.sums), case_.ranks()));
    return work;
  }

  Work run_baseline_once(std::vector<double>& sums) {
    const Harness& harness = case_.harness();
    const Index points = std::ssize(whole_charge_);
    const Index sum_bytes = std::ssize(sums) * Index{sizeof(double)};
    void* const charge = allocate<Real>(0, points);
    void* const potential = allocate<Real>(0, points);
    auto* const total = allocate<double>(0, std::ssize(sums));
    Baseline baseline = baseline_of(request_);
    baseline.pme = {ewald_, charge, potential, request_.has_sums ? total : nullptr};
    Work work = harness.make_baseline(baseline);

    harness.transfer(0, whole_charge_.data(), charge, points * Index{sizeof(Real)});
    harness.transfer(0, sums.data(), total, sum_bytes);
    work();
    harness.transfer(0, potential, whole_potential_.data(), points * Index{sizeof(Real)});
    harness.transfer(0, total, sums.data(), sum_bytes);
    return work;
  }

  const BenchRequest& request_;
  Index3 size_ = request_.grid().size;
  hyfft::Ewald ewald_ = ewald_for(size_);
  Case case_;
  hyfft::PmeSolver<Real> solver_;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<hyfft::PmeSums*> shares_;
  PmeReference reference_;
  std::vector<Real> whole_charge_;
  std::vector<Real> whole_potential_;
};

template <class Real>
Figures run_pme_case(const Case::Setup& setup) {
  if (setup.run_mode != RunMode::plan) return PmeCase<Real>(setup).measure();
  Case one(setup);
  one.make<hyfft::PmeSolver<Real>>(problem_of(setup));
  return one.figures();
}

}  // namespace

Figures measure_pme(const Case::Setup& setup) {
  return setup.request.is_single() ? run_pme_case<float>(setup) : run_pme_case<double>(setup);
}

}  // namespace app
