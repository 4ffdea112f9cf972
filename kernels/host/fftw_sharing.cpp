#include "kernels/host/fftw_sharing.hpp"

#include <fftw3.h>

#include <cstddef>
#include <mutex>

#include "base/fork.hpp"
#include "base/threads.hpp"

// FFTW exports these for its libraries of threads, but fftw3.h does not declare them.
extern "C" {
void fftw_set_planner_hooks(void (*before)(), void (*after)());
void fftwf_set_planner_hooks(void (*before)(), void (*after)());
}

namespace hyfft::host {
namespace {

std::mutex planner_mutex;
thread_local int planner_depth = 0;

void lock_planner() {
  if (planner_depth++ > 0) return;
  ForkGuard::begin();
  planner_mutex.lock();
}

void unlock_planner() {
  if (planner_depth == 0) return;  // this thread was already planning when hyfft was loaded
  if (--planner_depth > 0) return;
  planner_mutex.unlock();
  ForkGuard::end();
}

// In FFTW's OpenMP library, `make_planner_thread_safe` does nothing. In its POSIX one, the first call
// installs hooks whose lock hyfft could not hold while it sets the number of threads. So hyfft makes that
// first call itself, and then installs its own.
[[gnu::constructor]] void install_planner_hooks() {
  fftw_make_planner_thread_safe();
  fftwf_make_planner_thread_safe();
  fftw_set_planner_hooks(lock_planner, unlock_planner);
  fftwf_set_planner_hooks(lock_planner, unlock_planner);
}

void run_fftw_jobs(void* (*work)(char*), char* jobs, std::size_t job_bytes, int count, void* /*data*/) {
  parallel_for(count, true, [&](Index job) { work(jobs + job_bytes * job); });
}

}  // namespace

FftwPlannerLock::FftwPlannerLock() { lock_planner(); }

FftwPlannerLock::~FftwPlannerLock() { unlock_planner(); }

void run_with_fftw_threads(const std::function<void()>& work) {
  // If the caller links FFTW's POSIX library, that runs hyfft's plans too, and in a child it would wait for
  // the parent's threads.
  if (is_forked_child()) {
    const FftwPlannerLock lock;
    fftw_threads_set_callback(run_fftw_jobs, nullptr);
    fftwf_threads_set_callback(run_fftw_jobs, nullptr);
  }
  run_with_host_threads(work);
}

}  // namespace hyfft::host
