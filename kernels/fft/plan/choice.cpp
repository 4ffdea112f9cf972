#include "kernels/fft/plan/choice.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/fft/plan/cost.hpp"

namespace hyfft::fft {
namespace {

using Ranking = std::multimap<double, std::vector<Design>>;

void enter(Ranking& ranking, std::size_t count, double cost, std::span<const Design> designs) {
  if (ranking.size() == count && cost >= ranking.rbegin()->first) return;
  ranking.emplace(cost, std::vector(designs.begin(), designs.end()));
  if (ranking.size() > count) ranking.erase(std::prev(ranking.end()));
}

Ranking rank_alone(const PassProblem& problem, const GpuLimits& gpu_limits, int threads, std::size_t count) {
  Ranking ranking;
  for (const Design& design : list_designs(problem, gpu_limits, threads))
    enter(ranking, count, predict({&problem, 1}, {&design, 1}, gpu_limits), {&design, 1});
  return ranking;
}

}  // namespace

Ranking rank_designs(const LaunchPlan& launch_plan, const GpuLimits& gpu_limits, std::size_t count) {
  if (launch_plan.problems.size() == 1) return rank_alone(launch_plan.problems[0], gpu_limits, 0, count);

  // Fused passes share one kernel, and so its number of threads and its occupancy. The pass along the rows is
  // designed first, and the other is fitted to it.
  const std::size_t leader = launch_plan.problems[0].config.flow == reversed ? 1 : 0;
  const std::size_t finalists = count + 9;
  std::map<int, Ranking> by_threads;
  Ranking ranking;
  for (const auto& rows : rank_alone(launch_plan.problems[leader], gpu_limits, 0, finalists)) {
    const KernelConfig& config = rows.second[0].config;
    const auto [followers, is_new] = by_threads.try_emplace(config.threads);
    if (is_new)
      followers->second = rank_alone(launch_plan.problems[1 - leader], gpu_limits, config.threads, count + 2);
    for (const auto& columns : followers->second) {
      std::array pair{columns.second[0], columns.second[0]};
      pair[leader] = rows.second[0];
      const int blocks =
          std::min(pair[0].config.blocks_per_multiprocessor, pair[1].config.blocks_per_multiprocessor);
      for (Design& design : pair) design.config.blocks_per_multiprocessor = blocks;
      enter(ranking, count, predict(launch_plan.problems, pair, gpu_limits), pair);
    }
  }
  return ranking;
}

std::optional<FftPlan> choose_fft_plan(const StepShape& shape, const GpuLimits& gpu_limits) {
  std::optional<FftPlan> best;
  double least = HUGE_VAL;
  for (FftPlan& fft_plan : list_fft_plans(shape, gpu_limits)) {
    // Scratch has a small price in time: a gigabyte of it counts as a fifth of a pass over a gigabyte.
    constexpr double microseconds_per_byte = 1e-7;
    double cost = microseconds_per_byte * static_cast<double>(fft_plan.scratch_bytes);
    for (auto launch_plan = fft_plan.launch_plans.begin();
         launch_plan != fft_plan.launch_plans.end() && cost < least; ++launch_plan) {
      const Ranking ranking = rank_designs(*launch_plan, gpu_limits, 1);
      cost += ranking.empty() ? HUGE_VAL : ranking.begin()->first;
      if (!ranking.empty()) launch_plan->designs = ranking.begin()->second;
    }
    if (cost >= least) continue;
    least = cost;
    best = std::move(fft_plan);
  }
  return best;
}

}  // namespace hyfft::fft
