// hyfft's teams leave the caller's OpenMP threads alone.
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <array>

#include "comm/topology/topology.hpp"
#include "kernels/host/host_part.hpp"
#include "tests/process/support.hpp"

namespace hyfft::test::process::threads_tests {
namespace {

constexpr int callers_threads = 12;

/// For each thread of the caller's team: its id, and on how many processors it may run.
using TeamThreads = std::array<std::pair<pid_t, int>, callers_threads>;

TeamThreads look_at_team() {
  TeamThreads team{};
#pragma omp parallel num_threads(callers_threads)
  {
    cpu_set_t set{};
    sched_getaffinity(0, sizeof set, &set);
    team.at(omp_get_thread_num()) = {gettid(), CPU_COUNT(&set)};
  }
  return team;
}

void expect_team_survives(const Context& context, const Problem& problem) {
  omp_set_num_threads(2);
  const TeamThreads before = look_at_team();
  Plan<Complex> plan(context, problem);
  for (int step = 0; step < 3; ++step) {
    expect_right(plan);
    EXPECT_EQ(look_at_team(), before);
  }
  EXPECT_EQ(omp_get_max_threads(), 2);
}

void expect_team_survives_two_parts_on(Device device) {
  constexpr Index3 size{8, 10, 12};
  const Context context({device, device});
  expect_team_survives(context,
                       {.size = size, .field = context.split(size, {0, 1, 1}), .computing_parts = 2});
}

TEST(CallersThreads, SurviveHostKernels) {
  for (const Index3& size : {long_line, cube}) expect_team_survives(host_context(), {size});
}

TEST(CallersThreads, SurviveTheLaunchThreads) {
  shuffle_host_queues(1);
  expect_team_survives_two_parts_on(Device::host());
  shuffle_host_queues(std::nullopt);
}

TEST(HostThreads, AProcessorIsSharedByTheRanksThatHaveIt) {
  const Processors all{0, 1, 2, 3, 4, 5};
  const Processors first{0, 1, 2};
  const Processors second{3, 4, 5};
  EXPECT_EQ(share_processors(all, {all, all, all}), 2);
  EXPECT_EQ(share_processors(first, {first, second}), 3);
  EXPECT_EQ(share_processors(all, {all, first}), 4);
  EXPECT_EQ(share_processors(first, {first, first, first, first, second}), 1);
}

TEST(GpuCallersThreads, SurviveTheLaunchThreads) {
  if (!has_gpu()) GTEST_SKIP() << "skipped: there is no GPU";
  in_child([] {
    uses_thread_per_part = true;
    expect_team_survives_two_parts_on(Device::cuda(0));
  });
}

}  // namespace
}  // namespace hyfft::test::process::threads_tests
