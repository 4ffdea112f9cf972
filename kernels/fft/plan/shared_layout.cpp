#include "kernels/fft/plan/shared_layout.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace hyfft::fft {
namespace {

// How many wavefronts (serial rounds caused by bank conflicts) an access to shared memory takes, averaged
// over the first threads.
double count_wavefronts(const Pass& pass, int step, const DigitList& order) {
  constexpr int most_groups = 9;
  constexpr int most_banks = 16;
  const Design& design = pass.design;
  const int banks = 128 / (2 * pass.problem.real_bytes);  // in elements; as many threads are served at once
  const int threads = std::min(design.count_butterflies(step), most_groups * banks);
  std::array<std::array<int, most_banks>, most_groups> hits{};
  std::array<int, max_digits> counter{};
  for (int thread = 0, slot = 0; thread < threads; ++thread) {
    ++hits[thread / banks][slot % banks];
    for (const int digit : order) {
      slot += design.digits[digit].shared;
      if (++counter[digit] < design.extent_in_block(digit)) break;
      slot -= std::exchange(counter[digit], 0) * design.digits[digit].shared;
    }
  }
  int wavefronts = 0;
  for (const auto& group : hits) wavefronts += std::ranges::max(group);
  return static_cast<double>(wavefronts) / static_cast<double>(divide_up(threads, banks));
}

}  // namespace

// The digits lie in the order of the first step's threads. A greedy search pads one after another by what
// leaves the fewest conflicts. It starts with the slowest, whose padding takes the least room.
void lay_out_shared_memory(const PassProblem& problem, Design& design, Index room) {
  constexpr int most_padding = 15;
  constexpr double weight_of_size = 0.5;
  if (design.steps.size() == 1) return;
  const Pass pass{problem, design};
  std::vector<std::pair<int, DigitList>> orders;
  for (const Phase& phase : pass.list_phases()) orders.emplace_back(phase.step, pass.order_threads(phase));
  DigitList digits = std::ranges::find(orders, 0, [](const auto& order) { return order.first; })->second;
  for (int digit = design.steps[0].end - 1; digit >= 0; --digit) digits.push_back(digit);

  std::array<int, max_digits> padding{};
  const auto cost = [&] {
    int stride = 1;
    for (const int digit : digits) {
      design.digits[digit].shared = stride + padding[digit];
      stride = design.digits[digit].shared * design.extent_in_block(digit);
    }
    design.shared_elements = stride;
    if (stride > room) return HUGE_VAL;
    design.wavefronts = 0;
    for (const auto& [step, order] : orders)
      design.wavefronts += count_wavefronts(pass, step, order) / static_cast<double>(orders.size());
    return design.wavefronts + weight_of_size * stride / static_cast<double>(room);
  };
  double least = cost();
  for (int round = 0; round < 2; ++round) {
    for (const int digit : digits | std::views::reverse) {
      std::pair best{least, padding[digit]};
      for (int amount = 0;
           amount <= most_padding && design.extent_in_block(digit) > 1 && design.wavefronts > 1; ++amount) {
        padding[digit] = amount;
        best = std::min(best, {cost(), amount});
      }
      padding[digit] = best.second;
      least = cost();
    }
  }
}

}  // namespace hyfft::fft
