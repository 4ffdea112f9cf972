// A caller that uses FFTW itself. It is linked once with each of FFTW's libraries of threads.
#include <fftw3.h>
#include <omp.h>

#include <thread>
#include <vector>

#include "tests/process/support.hpp"

namespace hyfft::test::process {
namespace {

constexpr int callers_threads = 3;

class CallersFftw : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    fftw_init_threads();
    fftwf_init_threads();
    fftw_make_planner_thread_safe();
    fftwf_make_planner_thread_safe();
    fftw_plan_with_nthreads(callers_threads);
    fftwf_plan_with_nthreads(callers_threads);
    omp_set_num_threads(2);
  }
  static void TearDownTestSuite() {
    fftw_cleanup_threads();
    fftwf_cleanup_threads();
  }
};

void make_callers_plans(const std::stop_token& token) {
  constexpr int longest = 3000;
  std::vector<Complex> doubles(longest);
  std::vector<std::complex<float>> floats(longest);
  auto* const a = reinterpret_cast<fftw_complex*>(doubles.data());
  auto* const b = reinterpret_cast<fftwf_complex*>(floats.data());
  for (int round = 0; !token.stop_requested(); ++round) {
    const int length = longest - round % (longest - 100);
    fftw_destroy_plan(fftw_plan_dft_1d(length, a, a, FFTW_FORWARD, FFTW_ESTIMATE));
    fftwf_destroy_plan(fftwf_plan_dft_1d(length, b, b, FFTW_FORWARD, FFTW_ESTIMATE));
  }
}

TEST_F(CallersFftw, MayPlanOnAnotherThreadAndKeepsItsNumberOfThreads) {
  {
    const std::jthread caller(make_callers_plans);
    const Context context = host_context();
    for (Index round = 0; round < 60; ++round) {
      const Index3 size{4, 5 + round % 7, 12 + round};
      const Plan<float> single(context, {size});
      Plan<Complex> plan(context, {size});
      expect_right(plan);
    }
  }
  EXPECT_EQ(fftw_planner_nthreads(), callers_threads);
  EXPECT_EQ(fftwf_planner_nthreads(), callers_threads);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // their locks do not all survive a fork
TEST_F(CallersFftw, MayPlanWhileAnotherThreadForks) {
  Plan<Complex> old_plan(host_context(), {long_line});
  expect_right(old_plan);
  const std::jthread caller(make_callers_plans);
  for (int round = 0; round < 5 && !HasFailure(); ++round) {
    in_child([&] {
      Plan<Complex> plan(host_context(), {long_line});
      expect_right(plan);
      expect_right(old_plan);
    });
  }
}
#endif

}  // namespace
}  // namespace hyfft::test::process
