#include "kernels/fft/plan/choice.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/fft/plan/cost.hpp"
#include "kernels/fft/plan/designs.hpp"

namespace hyfft::fft {
namespace {

using Ranking = std::multimap<double, std::vector<Design>>;

void enter(Ranking& ranking, std::size_t count, double cost, std::span<const Design> designs) {
  if (ranking.size() == count && cost >= ranking.rbegin()->first) return;
  ranking.emplace(cost, std::vector(designs.begin(), designs.end()));
  if (ranking.size() > count) ranking.erase(std::prev(ranking.end()));
}

// Laying out shared memory takes long, and seldom makes a design faster than it would be with no bank
// conflicts. So only the most promising designs get a layout.
Ranking rank_alone(const PassProblem& problem, const GpuLimits& gpu_limits, const Search& search,
                   std::size_t count) {
  constexpr std::size_t spare_designs = 12;
  const auto predict_alone = [&](const Design& design) {
    return predict(std::array{Pass{problem, design}}, gpu_limits);
  };
  Ranking promising;
  list_designs(problem, gpu_limits, search, [&](const Design& design) {
    enter(promising, count + (search.is_thorough ? spare_designs : 0), predict_alone(design), {&design, 1});
  });
  if (!search.is_thorough) return promising;
  Ranking ranking;
  for (auto& [least, designs] : promising) {
    if (ranking.size() == count && least >= ranking.rbegin()->first) break;
    if (complete_design(problem, designs[0], gpu_limits))
      enter(ranking, count, predict_alone(designs[0]), designs);
  }
  return ranking;
}

// Fused passes share one kernel, and so its number of threads and its occupancy. The pass along the rows is
// designed first, and the other is fitted to it.
Ranking rank_fused(const std::vector<PassProblem>& problems, std::size_t leader, GpuLimits gpu_limits,
                   bool is_thorough, std::size_t count) {
  gpu_limits.cluster_blocks = 1;
  gpu_limits.has_tensor_copies = false;
  const std::size_t finalists = count + 9;
  std::map<int, Ranking> by_threads;
  Ranking ranking;
  for (const auto& rows : rank_alone(problems[leader], gpu_limits, {is_thorough}, finalists)) {
    const int threads = rows.second[0].threads;
    const auto [followers, is_new] = by_threads.try_emplace(threads);
    if (is_new)
      followers->second = rank_alone(problems[1 - leader], gpu_limits, {is_thorough, threads}, count + 2);
    for (const auto& columns : followers->second) {
      std::array pair{columns.second[0], columns.second[0]};
      pair[leader] = rows.second[0];
      const int blocks = std::min(pair[0].blocks_per_multiprocessor, pair[1].blocks_per_multiprocessor);
      for (Design& design : pair) design.blocks_per_multiprocessor = blocks;
      enter(ranking, count,
            predict(std::array{Pass{problems[0], pair[0]}, Pass{problems[1], pair[1]}}, gpu_limits), pair);
    }
  }
  return ranking;
}

Ranking rank(const LaunchPlan& launch_plan, const GpuLimits& gpu_limits, bool is_thorough,
             std::size_t count) {
  if (launch_plan.problems.size() == 1)
    return rank_alone(launch_plan.problems[0], gpu_limits, {is_thorough}, count);
  return rank_fused(launch_plan.problems, launch_plan.goes_back ? 1 : 0, gpu_limits, is_thorough, count);
}

/// Chooses the designs, and returns the plan's cost. It stops once that cannot stay below the limit.
double design(FftPlan& fft_plan, const GpuLimits& gpu_limits, bool is_thorough, double limit) {
  // Scratch has a small price in time: a gigabyte of it counts as a fifth of a pass over a gigabyte.
  constexpr double microseconds_per_byte = 1e-7;
  double cost = microseconds_per_byte * static_cast<double>(fft_plan.scratch_bytes);
  for (const LaunchPlan& launch_plan : fft_plan.launch_plans)
    cost += predict_least(launch_plan.problems[0], gpu_limits);
  for (LaunchPlan& launch_plan : fft_plan.launch_plans) {
    const Ranking ranking = cost < limit ? rank(launch_plan, gpu_limits, is_thorough, 1) : Ranking();
    if (ranking.empty()) return HUGE_VAL;
    cost += ranking.begin()->first - predict_least(launch_plan.problems[0], gpu_limits);
    launch_plan.designs = ranking.begin()->second;
  }
  return cost;
}

}  // namespace

Ranking rank_designs(const LaunchPlan& launch_plan, const GpuLimits& gpu_limits, std::size_t count) {
  return rank(launch_plan, gpu_limits, true, count);
}

// A grid may have hundreds of FFT plans, each with thousands of designs. A few designs of each pick the
// finalists.
std::optional<FftPlan> choose_fft_plan(const StepShape& shape, const GpuLimits& gpu_limits) {
  constexpr std::size_t most_finalists = 5;
  constexpr double widest_margin = 1.2;
  std::vector<FftPlan> fft_plans = list_fft_plans(shape, gpu_limits);
  std::ranges::stable_sort(fft_plans, {},
                           [](const FftPlan& fft_plan) { return fft_plan.launch_plans.size(); });
  std::multimap<double, FftPlan*> rough;
  for (FftPlan& fft_plan : fft_plans)
    rough.emplace(
        design(fft_plan, gpu_limits, false, rough.empty() ? HUGE_VAL : widest_margin * rough.begin()->first),
        &fft_plan);

  std::optional<FftPlan> best;
  double least = HUGE_VAL;
  for (std::size_t place = 0; const auto& [rough_cost, fft_plan] : rough) {
    if (best && (place >= most_finalists || rough_cost > widest_margin * rough.begin()->first)) break;
    ++place;
    if (const double cost = design(*fft_plan, gpu_limits, true, least); cost < least) {
      least = cost;
      best = std::move(*fft_plan);
    }
  }
  return best;
}

}  // namespace hyfft::fft
