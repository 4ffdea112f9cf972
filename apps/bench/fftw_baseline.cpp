// FFTW at its best: measured, on all of the rank's threads.
#include <fftw3.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <random>

#include "apps/bench/rig.hpp"

namespace app {
namespace {

template <class Real, class Complex, class Plan>
Work make_work(const Baseline& baseline, Plan (*plan_real)(int, int, int, Real*, Complex*, unsigned),
               Plan (*plan_complex)(int, int, int, Complex*, Complex*, int, unsigned), void (*execute)(Plan),
               void (*destroy)(Plan)) {
  const auto reals = static_cast<std::size_t>(2 * hyfft::Box{{}, baseline.size}.volume());
  const auto input = std::make_shared<std::vector<Real>>(reals);
  const auto output = std::make_shared<std::vector<Real>>(reals);
  auto* const to = reinterpret_cast<Complex*>(output->data());
  std::array<int, 3> n{};
  std::ranges::copy(baseline.size, n.begin());
  const std::shared_ptr<std::remove_pointer_t<Plan>> plan(
      baseline.is_real ? plan_real(n[0], n[1], n[2], input->data(), to, FFTW_MEASURE)
                       : plan_complex(n[0], n[1], n[2], reinterpret_cast<Complex*>(input->data()), to,
                                      FFTW_FORWARD, FFTW_MEASURE),
      destroy);
  std::ranges::generate(*input, [random = std::minstd_rand()]() mutable {
    return std::uniform_real_distribution<Real>(-1, 1)(random);
  });
  return [input, output, plan, execute] { execute(plan.get()); };
}

}  // namespace

Work make_fftw_baseline(const Baseline& baseline) {
  if (baseline.is_single) {
    fftwf_init_threads();
    fftwf_plan_with_nthreads(omp_get_max_threads());
    return make_work(baseline, fftwf_plan_dft_r2c_3d, fftwf_plan_dft_3d, fftwf_execute, fftwf_destroy_plan);
  }
  fftw_init_threads();
  fftw_plan_with_nthreads(omp_get_max_threads());
  return make_work(baseline, fftw_plan_dft_r2c_3d, fftw_plan_dft_3d, fftw_execute, fftw_destroy_plan);
}

}  // namespace app
