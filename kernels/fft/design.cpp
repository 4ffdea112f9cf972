#include "kernels/fft/design.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "kernels/pme/line.hpp"

namespace hyfft::fft {
namespace {

constexpr int most_threads = 1024;

using Radices = std::vector<int>;

// The fewest radices, and then the most even ones, the smallest first. None if there are none.
Radices radices_of(int length, int largest) {
  if (length <= largest) return {length};
  Radices best;
  for (int radix = 2; radix <= largest; ++radix) {
    Radices rest = length % radix == 0 ? radices_of(length / radix, radix) : Radices{};
    if (rest.empty()) continue;
    rest.push_back(radix);
    if (best.empty() || rest.size() < best.size()) best = rest;
  }
  return best;
}

// The largest radix loads, in one round. But where a row comes last, it is better at storing.
Radices radices_for(const Errand& errand, int span, int largest) {
  const auto length = static_cast<int>(errand.spans[span].extent);
  if (length == 1) return {};
  const bool is_first = span > 0 || errand.spans[1].extent == 1;
  int real = 1;
  for (int radix = 2; errand.recipe.is_real != 0 && is_first && radix <= 2 * largest; ++radix) {
    if (length % radix == 0) real = radix;
  }
  if (real == length) return {real};
  for (const int prime : {11, 13}) {
    if (length % prime == 0) largest = std::max(largest, prime);
  }
  Radices radices = radices_of(length / real, largest);
  if (real > 1) radices.push_back(real);
  if (is_first) std::ranges::reverse(radices);
  return radices;
}

// Digits are numbered as they lie in memory, the fastest first. Steps go from the slowest digit down, so that
// the threads that load lie along all of the faster ones. False if there are too many.
bool add_steps(Recipe& recipe, const std::array<Radices, max_spans>& radices) {
  int digits = recipe.lane_span == none ? 0 : 1;
  for (const Radices& of_span : radices) digits += static_cast<int>(of_span.size());
  if (digits > max_digits) return false;
  for (int span = max_spans - 1; span >= 0; --span) {
    if (span == recipe.lane_span) recipe.digits[--digits] = {1, span, 1, 1};
    int frequency = 1;
    for (const int radix : radices[span]) {
      const int kept = recipe.is_real != 0 && recipe.step_count == 0 ? radix / 2 + 1 : radix;
      recipe.digits[--digits] = {kept, span, recipe.lengths[span] / frequency / radix, frequency};
      recipe.steps[recipe.step_count++] = {digits, radix};
      frequency *= radix;
    }
  }
  return true;
}

int count_points(const Recipe& recipe) {
  return count_butterflies(recipe, 0) * recipe.digits[recipe.steps[0].digit].extent;
}

void set_lanes(Recipe& recipe, int lanes) {
  if (recipe.lane_span != none) {
    recipe.lengths[recipe.lane_span] = lanes;
    std::ranges::find_if(recipe.digits, [&](const Digit& digit) {
      return digit.span == recipe.lane_span;
    })->extent = lanes;
  }
  const int points = count_points(recipe);
  recipe.shared_elements = recipe.step_count == 1 ? 0 : points + points / 16;  // with room for padding
}

// Enough for some step to take one round, or two, or three.
std::vector<int> list_threads(const Recipe& recipe) {
  std::vector<int> counts;
  for (int step = 0; step < recipe.step_count; ++step) {
    for (int rounds = 1; rounds <= (recipe.step_count == 1 ? 1 : 3); ++rounds) {
      const auto threads = static_cast<int>(divide_up(count_butterflies(recipe, step), rounds * warp) * warp);
      if (threads <= most_threads && std::ranges::count(counts, threads) == 0) counts.push_back(threads);
    }
  }
  return counts;
}

std::vector<int> list_lanes(const Errand& errand, const Recipe& recipe, int threads) {
  if (recipe.lane_span == none) return {1};
  const Index all = errand.loops[0].extent;
  std::vector<int> counts;
  for (Index lanes = 1; lanes <= 512 && lanes < 2 * all; lanes *= 2)
    counts.push_back(static_cast<int>(std::min(lanes, all)));
  if (recipe.step_count == 1 && threads != 0) counts.push_back(threads);
  return counts;
}

// The values in flight, and room for indices and for the sums under way.
int count_registers(const Recipe& recipe) {
  int most = 0;
  for (int number = 0; number < count_phases(recipe); ++number) {
    const Phase phase = phase_of(recipe, number);
    const Step& step = recipe.steps[phase.step];
    const auto rounds = static_cast<int>(divide_up(phase.butterflies, recipe.threads));
    const int values = 2 * recipe.digits[step.digit].extent * (phase.loads ? rounds : 1);
    const int multipliers = phase.flow == there_and_back ? rounds * step.radix * recipe.table_reals : 0;
    const bool carries_moments = phase.flow == there_and_back && recipe.solve.sums != 0 && rounds > 1;
    most = std::max(
        most, (values + multipliers) * recipe.real_bytes / 4 + (carries_moments ? 2 * pme::moment_count : 0));
  }
  return most + 30 + (most > 40 ? 10 : 0) + (most > 100 ? 24 : 0);
}

}  // namespace

Index Errand::bytes() const {
  Index points = 1;
  for (const Run& run : spans)
    points *= recipe.is_real != 0 && &run == &real_span() ? run.extent / 2 + 1 : run.extent;
  for (const Run& run : loops) points *= run.extent;
  return points * 2 * recipe.real_bytes;
}

int count_resident_blocks(const Recipe& recipe, const Hardware& hardware) {
  // Each quarter of a multiprocessor has its own registers, and hands them out to warps in eights.
  constexpr int quarters = 4;
  constexpr int registers = 512;
  constexpr int most_registers = 255;
  constexpr Index reserved_bytes = 1024;
  const Index needed = divide_up(count_registers(recipe), 8) * 8;
  if (needed > most_registers) return 0;
  const Index threads = std::min<Index>(registers / needed * quarters * warp, hardware.threads);
  const Index sum_bytes = recipe.solve.sums != 0 ? 2 * recipe.threads : 0;  // eight doubles for each warp
  const Index lattice_bytes = recipe.solve.is_on != 0 ? 128 : 0;  // shared memory comes in such units
  const Index bytes =
      Index{recipe.shared_elements} * 2 * recipe.real_bytes + sum_bytes + lattice_bytes + reserved_bytes;
  return static_cast<int>(std::min<Index>({threads / recipe.threads, hardware.shared_bytes / bytes, 16}));
}

std::vector<Design> list_designs(const Errand& errand, const Hardware& hardware, int threads) {
  Index outer_tiles = 1;
  for (const Run& loop : errand.loops | std::views::drop(1)) outer_tiles *= loop.extent;

  std::vector<Design> designs;
  std::array<Radices, max_spans> last;
  for (const int largest : {8, 10, 12, 16, 20, 24, max_radix}) {
    Recipe recipe = errand.recipe;
    std::array<Radices, max_spans> radices;
    for (int span = 0; span < max_spans; ++span) {
      recipe.lengths[span] = static_cast<int>(errand.spans[span].extent);
      radices[span] = radices_for(errand, span, largest);
    }
    if (std::exchange(last, radices) == radices || !add_steps(recipe, radices)) continue;
    for (const int lanes : list_lanes(errand, recipe, threads)) {
      set_lanes(recipe, lanes);
      for (const int count : threads == 0 ? list_threads(recipe) : std::vector{threads}) {
        recipe.threads = count;
        recipe.blocks_per_multiprocessor = count_resident_blocks(recipe, hardware);
        if (recipe.blocks_per_multiprocessor == 0) continue;
        designs.push_back(
            {recipe, errand.loops.empty() ? 1 : outer_tiles * divide_up(errand.loops[0].extent, lanes)});
      }
    }
  }
  return designs;
}

}  // namespace hyfft::fft
