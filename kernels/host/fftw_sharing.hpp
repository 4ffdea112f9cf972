// FFTW has one planner and one pool of threads in a process, which hyfft shares with its caller.
#pragma once

#include <functional>

namespace hyfft::host {

/// FFTW takes this same lock whenever anyone makes or destroys a plan, in either precision. A thread may take
/// it again, and a fork waits for it.
class FftwPlannerLock {
 public:
  FftwPlannerLock();
  FftwPlannerLock(const FftwPlannerLock&) = delete;
  FftwPlannerLock& operator=(const FftwPlannerLock&) = delete;
  ~FftwPlannerLock();
};

/// Runs `work`, which executes a threaded plan, as `run_with_host_threads` does.
void run_with_fftw_threads(const std::function<void()>& work);

}  // namespace hyfft::host
