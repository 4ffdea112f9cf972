// hyfft's OpenMP teams. libgomp keeps a pool of threads for each thread that opens parallel regions. It ends
// the threads of a pool that a region does not need, and it hangs on a pool whose threads were lost in a
// fork. So hyfft never opens a region of several threads on the caller's thread. Instead it keeps persistent
// threads of its own, which are the primary threads of its teams.
#pragma once

#include <functional>
#include <hyfft/types.hpp>

namespace hyfft {

/// The number of threads of a host kernel. It is what the caller has asked of OpenMP, through OMP_NUM_THREADS
/// or `omp_set_num_threads`, or else the smallest number that `limit_host_threads` has been given.
[[nodiscard]] int host_threads();

/// Records how many processors are this process's share of the node.
void limit_host_threads(int processors);

/// Runs `work`, which must not throw, so that its parallel regions have `host_threads()` threads, and waits
/// for it. If the caller is inside a parallel region that allows no nesting, they have one thread.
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
