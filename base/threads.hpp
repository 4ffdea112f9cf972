// hyfft's OpenMP teams. libgomp keeps one pool for each thread that opens parallel regions, ends those of its
// threads that a region does not need, and hangs on a pool that a fork has emptied. So hyfft opens no region
// of several threads on a caller's thread: persistent threads of its own are the teams' primary threads.
#pragma once

#include <functional>
#include <hyfft/types.hpp>

namespace hyfft {

/// How many threads a host kernel has: what the caller has asked of OpenMP, by OMP_NUM_THREADS or
/// `omp_set_num_threads`, or else the least that `limit_host_threads` was given.
[[nodiscard]] int host_threads();

/// Says how many of its processors are this process's share.
void limit_host_threads(int processors);

/// Runs `work`, which must not throw, so that its parallel regions have `host_threads()` threads, and waits
/// for it. Inside a parallel region that allows no nesting they have one.
void run_with_host_threads(const std::function<void()>& work);

/// Calls `body` with each number below `count`.
template <class Body>
void parallel_for(Index count, bool is_worth_threads, const Body& body) {
  if (!is_worth_threads) {
    for (Index number = 0; number < count; ++number) body(number);
    return;
  }
  const auto loop = [&] {
#pragma omp parallel for schedule(static)
    for (Index number = 0; number < count; ++number) body(number);
  };
  run_with_host_threads(std::cref(loop));
}

/// Calls `work(thread, threads)`, which must not throw, on up to `most_threads` threads at once. Thread 0 is
/// the calling one. The others are an OpenMP team that runs no host kernels, so they may bind themselves to
/// processors.
void run_in_team(int most_threads, const std::function<void(int, int)>& work);

}  // namespace hyfft
