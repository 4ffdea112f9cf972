// The constants were fitted to the times of 2000 launches on an H200, of which half are predicted to within
// 5 %.
#include "kernels/fft/plan/cost.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/fft/device/butterfly.hpp"

namespace hyfft::fft {
namespace {

constexpr Index sector_bytes = 32;

/// In microseconds, each as if nothing else took any time.
struct Times {
  double computing = 0;
  double cache = 0;
  double memory = 0;
  double link = 0;  ///< to other GPUs
  double latency = 0;
  double dispatch = 0;      ///< of blocks to multiprocessors
  double instructions = 0;  ///< of one thread
};

/// The sum of two times if `overlap` is 1, and ever nearer to the larger as it grows.
double blend(double a, double b, double overlap) {
  return std::pow(std::pow(a, overlap) + std::pow(b, overlap), 1 / overlap);
}

constexpr double count_operations(int radix) {
  const int outer = first_factor(radix);
  const int inner = radix / outer;
  const int half = radix / 2;
  if (radix == 2 || radix == 4) return radix * radix;
  if (inner == 1) return 4 * half * half + 10 * half;
  return inner * count_operations(outer) + outer * count_operations(inner) + 3.3 * (outer - 1) * (inner - 1);
}

double count_solving(const Solve& solve, int radix) {
  return solve.is_on * (25 + 8 * radix) + solve.sums * (50 + 8 * radix);
}

void add_computing(Times& times, const Design& design, const GpuLimits& gpu_limits) {
  constexpr double per_warp_instruction = 0.000222;
  constexpr double per_shared_access = 0.000509;
  constexpr double per_twiddle = 0.000956;
  constexpr double per_thread_instruction = 0.000927;
  constexpr double per_block = 0.385;
  constexpr double per_dispatch = 0.0012;
  constexpr double subarray_instructions = 10;
  constexpr double index_instructions = 20.7;

  const KernelConfig& config = design.config;
  const double width = config.real_bytes / 4.0;
  const Index tiles = divide_up(design.tiles, gpu_limits.multiprocessors);
  double lifetime = per_block;
  for (int number = 0; number < count_phases(config); ++number) {
    const Phase phase = phase_of(config, number);
    const int radix = config.steps[phase.step].radix;
    const Digit& digit = config.digits[config.steps[phase.step].digit];
    const double butterflies = (phase.flow == there_and_back ? 2 : 1) * (digit.extent < radix ? 0.5 : 1);
    const double twiddles = digit.position > 1 ? digit.extent : 0;
    const int cut_arrays = (phase.loads && config.accesses[source].cut_axes != 0 ? 1 : 0) +
                           (phase.stores && config.accesses[target].cut_axes != 0 ? 1 : 0);
    const double instructions = butterflies * count_operations(radix) + 5 * twiddles +
                                subarray_instructions * cut_arrays * digit.extent + index_instructions +
                                (phase.flow == there_and_back ? count_solving(config.solve, radix) : 0);
    const auto warps = static_cast<double>(tiles * divide_up(phase.butterflies, warp));
    const auto rounds = static_cast<double>(divide_up(phase.butterflies, config.threads));
    times.computing +=
        warps * width *
        (per_warp_instruction * instructions + per_shared_access * digit.extent + per_twiddle * twiddles);
    times.instructions += rounds * instructions;
    lifetime += rounds * width * per_thread_instruction * instructions;
  }
  times.dispatch += per_dispatch * static_cast<double>(design.tiles);
  times.latency += lifetime * static_cast<double>(divide_up(tiles, config.blocks_per_multiprocessor));
}

/// The memory traffic for each byte of an array.
struct Traffic {
  double requests = 0;  ///< one for each cache line that a warp touches
  double partial_sectors = 0;
  bool is_far = false;  ///< a tile's runs lie pages apart
};

Traffic traffic_of(const PassProblem& problem, const KernelConfig& config, Role role, Index element_bytes,
                   bool is_spectrum) {
  const Digit& digit = config.digits[config.steps[is_spectrum ? config.step_count - 1 : 0].digit];
  const bool is_halved = config.is_real != 0 && config.lengths[1] == 1;
  const Index modes = is_halved ? digit.frequency / 2 + 1 : digit.frequency;
  const Index neighbours = is_spectrum ? modes : digit.position;
  const Index points = digit.span == 0 ? neighbours : config.lengths[0];
  const Index run = std::min(points, warp) * element_bytes;

  Index alignment = std::gcd(line_bytes, points * element_bytes);
  for (const auto others : {std::span<const Run>(problem.spans).subspan(1),
                            std::span(problem.loops).subspan(config.column_span == 0 ? 1 : 0)}) {
    for (const Run& other : others) {
      if (other.strides[role].bytes >= element_bytes)
        alignment = std::gcd(alignment, other.strides[role].bytes);
    }
  }
  const auto per_byte = [&](Index bytes, Index unit) {
    return static_cast<double>(bytes) / static_cast<double>(unit * run);
  };
  return {per_byte(run + line_bytes - alignment, line_bytes),
          per_byte(std::max<Index>(sector_bytes - alignment, 0), sector_bytes),
          std::max(problem.spans[1].strides[role].bytes, problem.spans[2].strides[role].bytes) >= 128 * 1024};
}

double share_of_modes_kept(const KernelConfig& config) {
  double share = 1;
  for (int span = 0; span < max_spans; ++span) {
    const auto [start, dropped] = config.gaps[span];
    const int modes = config.lengths[span] * (span == 1 ? std::max(config.first_factor, 1) : 1);
    const bool is_halved = config.is_real != 0 && span == (config.column_span == 0 ? 1 : 0);
    if (dropped > 0)
      share *= is_halved ? start / (modes / 2.0 + 1) : 1 - static_cast<double>(dropped) / modes;
  }
  return share;
}

/// `missed` is the share of the array that does not stay in the L2 cache.
void add_moving(Times& times, const PassProblem& problem, const KernelConfig& config, Role role,
                double missed) {
  // Microseconds for a million bytes, requests or partial sectors.
  constexpr double cache_per_load = 8.16;
  constexpr double cache_per_store = 5.95;
  constexpr double cache_per_stored_byte = 0.253;
  constexpr double cache_per_partial_store = 14.7;
  constexpr double memory_per_byte = 0.225;
  constexpr double memory_per_far_request = 3.89;
  // Not fitted. It takes each request to cost as much as a whole cache line, over NVLink at 370 GB/s.
  constexpr double link_per_request = 346;

  const bool stores = role == target;
  const bool is_table = role == multiplier;
  const bool is_spectrum = is_table || config.flow == (stores ? onward : reversed);
  const int reals = reals_in(config, role);
  const Traffic traffic = traffic_of(problem, config, role, Index{reals} * config.real_bytes, is_spectrum);
  const double megabytes = static_cast<double>(problem.bytes()) / 1e6 * (is_table ? reals / 2.0 : 1) *
                           (is_spectrum ? share_of_modes_kept(config) : 1);
  times.cache += megabytes * (stores ? cache_per_stored_byte + cache_per_store * traffic.requests +
                                           cache_per_partial_store * traffic.partial_sectors
                                     : cache_per_load * traffic.requests);
  times.memory += megabytes * missed *
                  (memory_per_byte + (traffic.is_far ? memory_per_far_request * traffic.requests : 0));
  times.link += megabytes * problem.remote_shares[role] * link_per_request * traffic.requests;
}

}  // namespace

double predict(std::span<const PassProblem> problems, std::span<const Design> designs,
               const GpuLimits& gpu_limits) {
  constexpr double per_launch = 1.27;
  constexpr double per_fused_launch = 7.98;
  constexpr double fused_latency = 1.29;
  constexpr double for_narrow_blocks = 1.05;
  constexpr double fill_without_misses = 0.241;
  constexpr double misses_per_fill = 3.06;
  constexpr double slowly_compiled_instructions = 8000;  // not fitted: it keeps plans quick to make

  const double fill = static_cast<double>(problems[0].bytes()) / static_cast<double>(gpu_limits.cache_bytes);
  const double missed = std::clamp((fill - fill_without_misses) * misses_per_fill, 0.0, 1.0);
  const bool is_fused = problems.size() > 1;
  Times times;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    const KernelConfig& config = designs[i].config;
    add_computing(times, designs[i], gpu_limits);
    add_moving(times, problems[i], config, source, i == 0 ? missed : 0);
    add_moving(times, problems[i], config, target, i + 1 == problems.size() ? missed : 0);
    if (config.table_reals != 0) add_moving(times, problems[i], config, multiplier, missed);
  }

  // A block computes or moves data, seldom both. Its neighbours on the multiprocessor fill the gaps.
  const KernelConfig& config = designs[0].config;
  const auto blocks = static_cast<double>(std::min<Index>(
      config.blocks_per_multiprocessor, divide_up(designs[0].tiles, gpu_limits.multiprocessors)));
  const double moving = std::max(blend(times.cache, times.memory, 5.2), times.link);
  const double busy = blend(blend(times.computing, times.dispatch, 4), moving, 2.1 + 2.1 * std::log(blocks));
  const double time = per_launch + (is_fused ? per_fused_launch : 0) +
                      blend(busy, times.latency * (is_fused ? fused_latency : 1), 1.5);
  return time * (config.threads <= 2 * warp ? for_narrow_blocks : 1) *
         (1 + std::pow(times.instructions / slowly_compiled_instructions, 4));
}

}  // namespace hyfft::fft
