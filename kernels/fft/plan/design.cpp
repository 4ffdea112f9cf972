#include "kernels/fft/plan/design.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "kernels/math/pme_line.hpp"

namespace hyfft::fft {
namespace {

constexpr int most_threads = 1024;

using Radices = std::vector<int>;

// Factors a length into the fewest radices, and of those the most even ones, the smallest first. The result
// is empty if that cannot be done.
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

// The largest radix comes first, so that the tile is loaded in one round. But where the row is the last span
// to be transformed, the largest radix does better at storing.
Radices radices_for(const PassProblem& problem, int span, int largest) {
  const auto length = static_cast<int>(problem.spans[span].extent);
  if (length == 1) return {};
  const bool is_first = span > 0 || problem.spans[1].extent == 1;
  int real = 1;
  for (int radix = 2; problem.config.is_real != 0 && is_first && radix <= 2 * largest; ++radix) {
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
bool add_steps(KernelConfig& config, const std::array<Radices, max_spans>& radices) {
  int digits = config.column_span == none ? 0 : 1;
  for (const Radices& of_span : radices) digits += static_cast<int>(of_span.size());
  if (digits > max_digits) return false;
  for (int span = max_spans - 1; span >= 0; --span) {
    if (span == config.column_span) config.digits[--digits] = {1, span, 1, 1};
    int frequency = 1;
    for (const int radix : radices[span]) {
      const int kept = config.is_real != 0 && config.step_count == 0 ? radix / 2 + 1 : radix;
      config.digits[--digits] = {kept, span, config.lengths[span] / frequency / radix, frequency};
      config.steps[config.step_count++] = {digits, radix};
      frequency *= radix;
    }
  }
  return true;
}

int count_points(const KernelConfig& config) {
  return count_butterflies(config, 0) * config.digits[config.steps[0].digit].extent;
}

void set_batch_columns(KernelConfig& config, int batch_columns) {
  if (config.column_span != none) {
    config.lengths[config.column_span] = batch_columns;
    std::ranges::find_if(config.digits, [&](const Digit& digit) {
      return digit.span == config.column_span;
    })->extent = batch_columns;
  }
  const int points = count_points(config);
  config.shared_elements = config.step_count == 1 ? 0 : points + points / 16;  // with room for padding
}

// The numbers of threads with which some radix step takes one, two or three rounds.
std::vector<int> list_threads(const KernelConfig& config) {
  std::vector<int> counts;
  for (int step = 0; step < config.step_count; ++step) {
    for (int rounds = 1; rounds <= (config.step_count == 1 ? 1 : 3); ++rounds) {
      const auto threads = static_cast<int>(divide_up(count_butterflies(config, step), rounds * warp) * warp);
      if (threads <= most_threads && std::ranges::count(counts, threads) == 0) counts.push_back(threads);
    }
  }
  return counts;
}

std::vector<int> list_batch_columns(const PassProblem& problem, const KernelConfig& config, int threads) {
  if (config.column_span == none) return {1};
  const Index all = problem.loops[0].extent;
  std::vector<int> counts;
  for (Index batch_columns = 1; batch_columns <= 512 && batch_columns < 2 * all; batch_columns *= 2)
    counts.push_back(static_cast<int>(std::min(batch_columns, all)));
  if (config.step_count == 1 && threads != 0) counts.push_back(threads);
  return counts;
}

// Estimates a thread's registers: the values in flight, and room for indices and partial sums.
int count_registers(const KernelConfig& config) {
  int most = 0;
  for (int number = 0; number < count_phases(config); ++number) {
    const Phase phase = phase_of(config, number);
    const RadixStep& step = config.steps[phase.step];
    const auto rounds = static_cast<int>(divide_up(phase.butterflies, config.threads));
    const int values = 2 * config.digits[step.digit].extent * (phase.loads ? rounds : 1);
    const int multipliers = phase.flow == there_and_back ? rounds * step.radix * config.table_reals : 0;
    const bool carries_moments = phase.flow == there_and_back && config.solve.sums != 0 && rounds > 1;
    most = std::max(
        most, (values + multipliers) * config.real_bytes / 4 + (carries_moments ? 2 * pme::moment_count : 0));
  }
  return most + 30 + (most > 40 ? 10 : 0) + (most > 100 ? 24 : 0);
}

}  // namespace

Index PassProblem::bytes() const {
  Index points = 1;
  for (const Run& run : spans)
    points *= config.is_real != 0 && &run == &real_span() ? run.extent / 2 + 1 : run.extent;
  for (const Run& run : loops) points *= run.extent;
  return points * 2 * config.real_bytes;
}

int count_resident_blocks(const KernelConfig& config, const GpuLimits& gpu_limits) {
  // Each quarter of a multiprocessor has its own registers, and hands them out to warps in eights.
  constexpr int quarters = 4;
  constexpr int registers = 512;
  constexpr int most_registers = 255;
  constexpr Index reserved_bytes = 1024;
  const Index needed = divide_up(count_registers(config), 8) * 8;
  if (needed > most_registers) return 0;
  const Index threads = std::min<Index>(registers / needed * quarters * warp, gpu_limits.threads);
  const Index sum_bytes = config.solve.sums != 0 ? 2 * config.threads : 0;  // eight doubles for each warp
  const Index lattice_bytes = config.solve.is_on != 0 ? 128 : 0;  // shared memory comes in such units
  const Index bytes =
      Index{config.shared_elements} * 2 * config.real_bytes + sum_bytes + lattice_bytes + reserved_bytes;
  return static_cast<int>(std::min<Index>({threads / config.threads, gpu_limits.shared_bytes / bytes, 16}));
}

std::vector<Design> list_designs(const PassProblem& problem, const GpuLimits& gpu_limits, int threads) {
  Index outer_tiles = 1;
  for (const Run& loop : problem.loops | std::views::drop(1)) outer_tiles *= loop.extent;

  std::vector<Design> designs;
  std::array<Radices, max_spans> last;
  for (const int largest : {8, 10, 12, 16, 20, 24, max_radix}) {
    KernelConfig config = problem.config;
    std::array<Radices, max_spans> radices;
    for (int span = 0; span < max_spans; ++span) {
      config.lengths[span] = static_cast<int>(problem.spans[span].extent);
      radices[span] = radices_for(problem, span, largest);
    }
    if (std::exchange(last, radices) == radices || !add_steps(config, radices)) continue;
    for (const int batch_columns : list_batch_columns(problem, config, threads)) {
      set_batch_columns(config, batch_columns);
      for (const int count : threads == 0 ? list_threads(config) : std::vector{threads}) {
        config.threads = count;
        config.blocks_per_multiprocessor = count_resident_blocks(config, gpu_limits);
        if (config.blocks_per_multiprocessor == 0) continue;
        designs.push_back({config, problem.loops.empty()
                                       ? 1
                                       : outer_tiles * divide_up(problem.loops[0].extent, batch_columns)});
      }
    }
  }
  return designs;
}

}  // namespace hyfft::fft
