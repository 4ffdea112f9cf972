#include "base/threads.hpp"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <limits>
#include <thread>
#include <utility>
#include <vector>

#include "base/host_memory.hpp"

namespace hyfft {
namespace {

std::atomic<int> share_of_processors = std::numeric_limits<int>::max();
std::atomic<int> default_team_size = 0;  // OpenMP's default; set by `limit_host_threads`

thread_local bool is_primary_thread = false;

/// Polls for `patience`, and then sleeps.
void acquire(sem_t& semaphore, std::chrono::microseconds patience) {
  for (const auto end = std::chrono::steady_clock::now() + patience; std::chrono::steady_clock::now() < end;
       std::this_thread::yield()) {
    if (sem_trywait(&semaphore) == 0) return;
  }
  while (sem_wait(&semaphore) != 0) {  // a signal has interrupted it
  }
}

/// About as long as libgomp's idle threads poll.
std::chrono::microseconds polling_time() {
  const char* policy = std::getenv("OMP_WAIT_POLICY");
  return std::chrono::microseconds(policy != nullptr && strcasecmp(policy, "passive") == 0 ? 0 : 5000);
}

// A new thread inherits the CPU affinity of the thread that created it, or gets OpenMP's first place. If the
// caller's thread is pinned, that is too few processors for a team, so this takes all that the process has.
void widen_affinity(int threads) noexcept try {
  static_cast<void>(omp_get_place_num());  // makes OpenMP bind this thread now, not in its first region
  cpu_set_t all{};
  if (sched_getaffinity(0, sizeof all, &all) != 0 || CPU_COUNT(&all) >= threads) return;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    cpu_set_t set{};
    sched_getaffinity(std::stoi(task.path().filename()), sizeof set, &set);
    CPU_OR(&all, &all, &set);
  }
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> processors(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, processors.data());
    for (const int processor : processors) CPU_SET(processor, &all);
  }
  sched_setaffinity(0, sizeof all, &all);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the affinity stays as it is
}

// How many more threads fit in the address space, if half of it is left for other uses. This matters because
// libgomp ends the process if it cannot start a thread.
Index count_stacks_that_fit() noexcept try {
  pthread_attr_t defaults;
  std::size_t stack_bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack_bytes);
  pthread_attr_destroy(&defaults);
  return free_address_space() / 2 / static_cast<Index>(stack_bytes);
} catch (const std::exception&) {
  return 0;
}

/// The primary thread of one of hyfft's teams. It starts when it is first taken, and lives until the process
/// ends.
class PrimaryThread {
 public:
  /// Returns false if another caller has taken the thread, or if it cannot be started.
  bool try_take(int threads, bool polls) {
    if (is_taken_.exchange(true)) return false;
    const bool is_running = is_running_ = is_running_ || start(threads, polls);
    is_taken_ = is_running;
    return is_running;
  }

  /// Starts `work` on this thread. Its parallel regions have up to `threads` threads.
  void begin(int threads, const std::function<void()>& work) {
    wanted_threads_ = threads;
    work_ = &work;
    sem_post(&begun_);
  }

  /// Waits for the work, and lets others take the thread.
  void finish() {
    acquire(ended_, patience_);
    is_taken_ = false;
  }

  void forget_after_fork() {
    is_running_ = false;
    is_taken_ = false;
  }

 private:
  bool start(int threads, bool polls) {
    sem_init(&begun_, 0, 0);
    sem_init(&ended_, 0, 0);
    patience_ = polls ? polling_time() : std::chrono::microseconds(0);
    first_threads_ = threads;
    pthread_t thread{};
    const auto serve = [](void* self) -> void* { static_cast<PrimaryThread*>(self)->serve(); };
    if (pthread_create(&thread, nullptr, serve, this) != 0) return false;
    pthread_detach(thread);
    return true;
  }

  [[noreturn]] void serve() {
    is_primary_thread = true;
    widen_affinity(first_threads_);
    Index team_size = 1;
    for (int last_wanted = 0;;) {
      acquire(begun_, patience_);
      if (std::exchange(last_wanted, wanted_threads_) != wanted_threads_) {
        team_size = std::min<Index>(wanted_threads_, team_size + count_stacks_that_fit());
        omp_set_num_threads(static_cast<int>(team_size));
      }
      (*work_)();
      sem_post(&ended_);
    }
  }

  std::atomic<bool> is_taken_ = false;
  bool is_running_ = false;
  int first_threads_ = 0;
  int wanted_threads_ = 0;
  std::chrono::microseconds patience_{};
  const std::function<void()>* work_ = nullptr;
  sem_t begun_{};
  sem_t ended_{};
};

/// Each concurrent call takes one. If all are taken, a call runs on the caller's thread alone.
using PrimaryThreads = std::array<PrimaryThread, 64>;
constinit PrimaryThreads of_host_kernels;
constinit PrimaryThreads of_teams;

[[gnu::constructor]] void forget_threads_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    for (PrimaryThread& thread : of_host_kernels) thread.forget_after_fork();
    for (PrimaryThread& thread : of_teams) thread.forget_after_fork();
  });
}

/// Returns null if this call must run on the caller's thread alone.
PrimaryThread* take_primary_thread(PrimaryThreads& all, int threads, bool polls) {
  if (threads == 1 || omp_get_active_level() >= omp_get_max_active_levels()) return nullptr;
  for (PrimaryThread& thread : all) {
    if (thread.try_take(threads, polls)) return &thread;
  }
  return nullptr;
}

}  // namespace

int host_threads() {
  const int asked = omp_get_max_threads();
  const bool is_default = asked == default_team_size && std::getenv("OMP_NUM_THREADS") == nullptr;
  return std::min(is_default ? std::min(asked, share_of_processors.load()) : asked, omp_get_thread_limit());
}

void limit_host_threads(int processors) {
  // `omp_set_num_threads` holds only for the thread that calls it, so a new thread shows OpenMP's default.
  if (default_team_size == 0) default_team_size = std::async(std::launch::async, omp_get_max_threads).get();
  for (int known = share_of_processors;
       processors < known && !share_of_processors.compare_exchange_weak(known, processors);) {
  }
}

// The caller sleeps rather than polls, since the team may need every core.
void run_with_host_threads(const std::function<void()>& work) {
  if (is_primary_thread && omp_get_level() == 0) {
    work();
    return;
  }
  const int threads = is_primary_thread ? 1 : host_threads();
  if (PrimaryThread* primary = take_primary_thread(of_host_kernels, threads, false)) {
    primary->begin(threads, work);
    primary->finish();
    return;
  }
  // A region of one thread does not touch the caller's pool, and the number of threads that is set inside it
  // ends with it.
#pragma omp parallel num_threads(1)
  {
    omp_set_num_threads(1);
    work();
  }
}

void run_in_team(int most_threads, const std::function<void(int, int)>& work) {
  const int wanted = std::min(most_threads, omp_get_thread_limit());
  PrimaryThread* primary = take_primary_thread(of_teams, wanted, true);
  if (primary == nullptr) {
    work(0, 1);
    return;
  }
  std::atomic<int> granted = 0;
  const auto run_others = [&] {
#pragma omp parallel
    {
      granted = 1 + omp_get_num_threads();
      work(1 + omp_get_thread_num(), 1 + omp_get_num_threads());
    }
  };
  const std::function<void()> others = std::cref(run_others);
  primary->begin(wanted - 1, others);
  while (granted == 0) std::this_thread::yield();
  work(0, granted);
  primary->finish();
}

}  // namespace hyfft
