// The FFTW baseline at its best: with plans chosen by measurement, and on all of the rank's threads.
#include <fftw3.h>
#include <omp.h>

#include <algorithm>
#include <random>

#include "apps/bench/baselines/harness.hpp"
#include "apps/bench/baselines/influence.hpp"

namespace app {
namespace {

using hyfft::Index;
using FftwLoop = fftw_iodim64;

/// FFTW's functions for one precision.
template <class Real, class Complex, class Plan>
struct Fftw {
  int (*init_threads)();
  void (*set_threads)(int);
  Plan (*plan_r2c)(int, const FftwLoop*, int, const FftwLoop*, Real*, Complex*, unsigned);
  Plan (*plan_c2r)(int, const FftwLoop*, int, const FftwLoop*, Complex*, Real*, unsigned);
  Plan (*plan_c2c)(int, const FftwLoop*, int, const FftwLoop*, Complex*, Complex*, int, unsigned);
  void (*execute)(Plan);
  void (*destroy)(Plan);
};

template <class Real>
using FftwArray = std::shared_ptr<Real[]>;

template <class Real>
FftwArray<Real> make_array(Index count) {
  return std::make_unique<Real[]>(count);
}

template <class Real>
void fill_randomly(const FftwArray<Real>& values, Index count) {
  std::minstd_rand random;
  std::generate_n(values.get(), count, [&] { return std::uniform_real_distribution<Real>(-1, 1)(random); });
}

/// The loop over the batch, followed by one for each axis.
std::vector<FftwLoop> loops_of(const Baseline& baseline, int sign) {
  std::vector<FftwLoop> loops(1 + baseline.size.size());
  Index points = 1;
  Index modes = 1;
  for (std::size_t loop = loops.size(); loop-- > 0;) {
    const Index extent = loop == 0 ? baseline.batch : baseline.size[loop - 1];
    loops[loop] = sign == FFTW_FORWARD ? FftwLoop{extent, points, modes} : FftwLoop{extent, modes, points};
    points *= extent;
    modes *= loop + 1 == loops.size() ? baseline.modes_per_row() : extent;
  }
  return loops;
}

template <class Real, class Complex, class Plan>
Work make_transform(const Fftw<Real, Complex, Plan>& fftw, const Baseline& baseline, int sign,
                    const FftwArray<Real>& from, const FftwArray<Real>& to) {
  const std::vector<FftwLoop> loops = loops_of(baseline, sign);
  const FftwLoop* const batch = loops.data();
  const FftwLoop* const axes = batch + 1;
  const auto rank = static_cast<int>(baseline.size.size());
  const auto make_plan = [&] {
    auto* const complex_from = reinterpret_cast<Complex*>(from.get());
    auto* const complex_to = reinterpret_cast<Complex*>(to.get());
    if (!baseline.is_real)
      return fftw.plan_c2c(rank, axes, 1, batch, complex_from, complex_to, sign, FFTW_MEASURE);
    if (sign == FFTW_FORWARD)
      return fftw.plan_r2c(rank, axes, 1, batch, from.get(), complex_to, FFTW_MEASURE);
    return fftw.plan_c2r(rank, axes, 1, batch, complex_from, to.get(), FFTW_MEASURE);
  };
  const std::shared_ptr<std::remove_pointer_t<Plan>> plan(make_plan(), fftw.destroy);
  return [from, to, plan, execute = fftw.execute] { execute(plan.get()); };
}

template <class Real>
void multiply(Real* spectra, const Real* table, Index modes, Index batch) {
  constexpr Index fewest_for_threads = Index{1} << 16;
#pragma omp parallel if (batch * modes >= fewest_for_threads)
  for (Index batch_index = 0; batch_index < batch; ++batch_index) {
    Real* const spectrum = spectra + 2 * batch_index * modes;
#pragma omp for nowait
    for (Index i = 0; i < modes; ++i) {
      spectrum[2 * i] *= table[i];
      spectrum[2 * i + 1] *= table[i];
    }
  }
}

template <bool Sums, class Real>
void solve(const Baseline& baseline, const BaselineInfluence<Real>& influence, Real* spectrum, double* sums) {
  const Index row = baseline.modes_per_row();
  double found[sum_count]{};
#pragma omp parallel for collapse(2) reduction(+ : found[ : sum_count])
  for (Index x = 0; x < baseline.size[0]; ++x) {
    for (Index y = 0; y < baseline.size[1]; ++y) {
      Real* const modes = spectrum + 2 * (x * baseline.size[1] + y) * row;
      Real of_row[sum_count]{};
      for (Index z = 0; z < row; ++z) influence.template solve<Sums>(x, y, z, modes + 2 * z, of_row);
      for (int i = 0; i < sum_count; ++i) found[i] += of_row[i];
    }
  }
  for (int i = 0; Sums && i < sum_count; ++i) sums[i] += found[i];
}

template <class Real, class Complex, class Plan>
Work make_pme(const Fftw<Real, Complex, Plan>& fftw, const Baseline& baseline,
              const FftwArray<Real>& spectrum) {
  const PmeBaseline& pme = baseline.pme.value();
  const auto borrow = [](void* array) { return FftwArray<Real>(static_cast<Real*>(array), [](Real*) {}); };
  const Work forward = make_transform(fftw, baseline, FFTW_FORWARD, borrow(pme.charge), spectrum);
  const Work backward = make_transform(fftw, baseline, FFTW_BACKWARD, spectrum, borrow(pme.potential));
  const auto solve_all = pme.sums == nullptr ? solve<false, Real> : solve<true, Real>;
  return [=, modes = list_axis_modes<Real>(baseline), sums = pme.sums] {
    forward();
    solve_all(baseline, BaselineInfluence<Real>(baseline, modes.data()), spectrum.get(), sums);
    backward();
  };
}

template <class Real, class Complex, class Plan>
Work make_work(const Fftw<Real, Complex, Plan>& fftw, const Baseline& baseline) {
  fftw.init_threads();
  fftw.set_threads(omp_get_max_threads());
  const Index batch = baseline.batch;
  const Index modes = baseline.modes();
  const Index reals = batch * baseline.points() * (baseline.is_real ? 1 : 2);

  const FftwArray<Real> spectrum = make_array<Real>(2 * batch * modes);
  if (baseline.pme) return make_pme(fftw, baseline, spectrum);

  const FftwArray<Real> input = make_array<Real>(reals);
  Work forward = make_transform(fftw, baseline, FFTW_FORWARD, input, spectrum);
  fill_randomly(input, reals);  // only now, since planning overwrites it
  if (!baseline.convolves) return forward;

  const Work backward = make_transform(fftw, baseline, FFTW_BACKWARD, spectrum, make_array<Real>(reals));
  const FftwArray<Real> table = make_array<Real>(modes);
  fill_randomly(table, modes);
  return [=] {
    forward();
    multiply(spectrum.get(), table.get(), modes, batch);
    backward();
  };
}

}  // namespace

Work make_fftw_baseline(const Baseline& baseline) {
  if (baseline.is_single) {
    return make_work<float, fftwf_complex, fftwf_plan>(
        {fftwf_init_threads, fftwf_plan_with_nthreads, fftwf_plan_guru64_dft_r2c, fftwf_plan_guru64_dft_c2r,
         fftwf_plan_guru64_dft, fftwf_execute, fftwf_destroy_plan},
        baseline);
  }
  return make_work<double, fftw_complex, fftw_plan>(
      {fftw_init_threads, fftw_plan_with_nthreads, fftw_plan_guru64_dft_r2c, fftw_plan_guru64_dft_c2r,
       fftw_plan_guru64_dft, fftw_execute, fftw_destroy_plan},
      baseline);
}

}  // namespace app
