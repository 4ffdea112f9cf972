// FFTW at its best: measured, on all of the rank's threads.
#include <fftw3.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <random>

#include "apps/bench/rig.hpp"

namespace app {
namespace {

using hyfft::Index;

/// FFTW in one precision.
template <class Real, class Complex, class Plan>
struct Fftw {
  int (*init_threads)();
  void (*set_threads)(int);
  Plan (*plan_r2c)(int, int, int, Real*, Complex*, unsigned);
  Plan (*plan_c2r)(int, int, int, Complex*, Real*, unsigned);
  Plan (*plan_c2c)(int, int, int, Complex*, Complex*, int, unsigned);
  void (*execute)(Plan);
  void (*destroy)(Plan);
};

template <class Real>
using Array = std::shared_ptr<std::vector<Real>>;

template <class Real>
void fill_randomly(std::vector<Real>& values) {
  std::minstd_rand random;
  std::ranges::generate(values, [&] { return std::uniform_real_distribution<Real>(-1, 1)(random); });
}

template <class Real, class Complex, class Plan>
Work make_transform(const Fftw<Real, Complex, Plan>& fftw, const Baseline& baseline, int sign,
                    const Array<Real>& from, const Array<Real>& to) {
  std::array<int, 3> n{};
  std::ranges::copy(baseline.size, n.begin());
  const auto make_plan = [&] {
    auto* const complex_from = reinterpret_cast<Complex*>(from->data());
    auto* const complex_to = reinterpret_cast<Complex*>(to->data());
    if (!baseline.is_real)
      return fftw.plan_c2c(n[0], n[1], n[2], complex_from, complex_to, sign, FFTW_MEASURE);
    if (sign == FFTW_FORWARD) return fftw.plan_r2c(n[0], n[1], n[2], from->data(), complex_to, FFTW_MEASURE);
    return fftw.plan_c2r(n[0], n[1], n[2], complex_from, to->data(), FFTW_MEASURE);
  };
  const std::shared_ptr<std::remove_pointer_t<Plan>> plan(make_plan(), fftw.destroy);
  return [from, to, plan, execute = fftw.execute] { execute(plan.get()); };
}

template <class Real>
void multiply(Real* spectrum, const Real* table, Index modes) {
  constexpr Index fewest_for_threads = Index{1} << 16;
#pragma omp parallel for if (modes >= fewest_for_threads)
  for (Index i = 0; i < modes; ++i) {
    spectrum[2 * i] *= table[i];
    spectrum[2 * i + 1] *= table[i];
  }
}

template <class Real, class Complex, class Plan>
Work make_work(const Fftw<Real, Complex, Plan>& fftw, const Baseline& baseline) {
  fftw.init_threads();
  fftw.set_threads(omp_get_max_threads());
  const auto [x, y, z] = baseline.size;
  const Index reals = x * y * z * (baseline.is_real ? 1 : 2);
  const Index modes = x * y * (baseline.is_real ? z / 2 + 1 : z);
  const auto make_array = [](Index count) { return std::make_shared<std::vector<Real>>(count); };

  const Array<Real> input = make_array(reals);
  const Array<Real> spectrum = make_array(2 * modes);
  Work forward = make_transform(fftw, baseline, FFTW_FORWARD, input, spectrum);
  fill_randomly(*input);  // only now, since measuring overwrites it
  if (!baseline.convolves) return forward;

  const Work backward = make_transform(fftw, baseline, FFTW_BACKWARD, spectrum, make_array(reals));
  const Array<Real> table = make_array(modes);
  fill_randomly(*table);
  return [=] {
    forward();
    multiply(spectrum->data(), table->data(), modes);
    backward();
  };
}

}  // namespace

Work make_fftw_baseline(const Baseline& baseline) {
  if (baseline.is_single) {
    return make_work<float, fftwf_complex, fftwf_plan>(
        {fftwf_init_threads, fftwf_plan_with_nthreads, fftwf_plan_dft_r2c_3d, fftwf_plan_dft_c2r_3d,
         fftwf_plan_dft_3d, fftwf_execute, fftwf_destroy_plan},
        baseline);
  }
  return make_work<double, fftw_complex, fftw_plan>(
      {fftw_init_threads, fftw_plan_with_nthreads, fftw_plan_dft_r2c_3d, fftw_plan_dft_c2r_3d,
       fftw_plan_dft_3d, fftw_execute, fftw_destroy_plan},
      baseline);
}

}  // namespace app
