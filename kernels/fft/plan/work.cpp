#include "kernels/fft/plan/work.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/device/step.hpp"
#include "kernels/fft/device/butterfly.hpp"
#include "kernels/fft/device/pass_writer.hpp"
#include "kernels/fft/plan/radices.hpp"

namespace hyfft::fft {
namespace {

constexpr Index sector_bytes = 32;

double ratio(Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); }

/// Of one butterfly of a phase.
struct Arithmetic {
  double instructions = 0;
  double twiddles = 0;
};

Arithmetic count_arithmetic(const Pass& pass, const Phase& phase) {
  static const std::vector<int> of_radix = [] {
    std::vector<int> counts;
    while (std::ssize(counts) <= 2 * largest_radix(sizeof(float)))
      counts.push_back(count_instructions(static_cast<int>(counts.size())));
    return counts;
  }();
  const auto& [problem, design] = pass;
  const double points = design.count_points(phase.step, Side::frequencies);
  Arithmetic counts;
  int longest = 1;
  for (int i = design.steps[phase.step].first; i < design.steps[phase.step].end; ++i) {
    const Digit& digit = design.digits[i];
    counts.instructions +=
        points / digit.extent * of_radix[digit.radix] * (digit.extent < digit.radix ? 0.5 : 1);
    if (digit.position > 1) counts = {counts.instructions + 4 * points, counts.twiddles + digit.extent};
    longest = std::max(longest, digit.radix);
  }
  if (phase.turns) counts = {2 * counts.instructions + 3 * points, 2 * counts.twiddles};
  if (phase.turns && problem.solve)
    counts.instructions += (problem.sums() ? 2.5 : 1) * (8 + 25.0 / longest) * points;
  const bool has_factors =
      (problem.needs_bluestein && (phase.loads || phase.stores || phase.turns)) ||
      (problem.has_split_twiddles() && (problem.flow == Flow::onward ? phase.stores : phase.loads));
  if (has_factors)
    counts = {counts.instructions + 4 * points, counts.twiddles + (problem.needs_bluestein ? points : 2)};
  return counts;
}

void add_computing(Work& work, const Pass& pass, const Phases& phases, Index blocks, double share) {
  const auto& [problem, design] = pass;
  const double width = problem.real_bytes / 4.0;
  for (const Phase& phase : phases) {
    const auto [instructions, twiddles] = count_arithmetic(pass, phase);
    const int butterflies = design.count_butterflies(phase.step);
    const auto warps = static_cast<double>(blocks * divide_up(butterflies, warp));
    const double accesses = width * design.count_points(phase.step, Side::frequencies);
    const bool is_copied = phase.loads && design.box_width > 0;
    work.instructions += warps * width * instructions;
    work.phases += warps;
    work.shared_accesses += warps * accesses * (design.wavefronts + (is_copied ? 0.5 : 0));
    work.twiddle_loads += warps * width * twiddles;
    work.crossing_stores += phase.sends ? warps * accesses : 0;
    const Index rounds = divide_up(butterflies, design.threads);
    work.thread_instructions += share * static_cast<double>(rounds) * (width * instructions + 2 * accesses);
    work.idle_share += share * (1 - ratio(butterflies, rounds * design.threads)) / phases.size();
    work.crossings += phase.sends ? 1 : 0;
    work.table_waits += twiddles > 0 && !design.copies_twiddles ? share : 0;
  }
}

/// How a warp touches an array.
struct Runs {
  Index bytes = 0;  ///< of one contiguous run
  Index alignment = line_bytes;
  Index spacing = 0;  ///< from one run to the next
};

Runs find_runs(const Pass& pass, const Phase& phase, Role role, Side side) {
  const auto& [problem, design] = pass;
  Runs runs{problem.element_bytes(role)};
  for (const int digit : pass.order_threads(phase)) {
    const Index stride = pass.stride(digit, role, side);
    if (design.digits[digit].radix == 1) continue;
    if (stride == runs.bytes && runs.spacing == 0) {
      runs.bytes *= phase.step == 0 ? design.digits[digit].extent : design.extent_in_block(digit);
    } else {
      runs.alignment = std::gcd(runs.alignment, stride);
      if (runs.spacing == 0) runs.spacing = std::max(stride, runs.bytes);
    }
  }
  const auto add_stride = [&](Index stride) { runs.alignment = std::gcd(runs.alignment, stride); };
  add_stride(runs.bytes);
  for (int digit = design.steps[phase.step].first; digit < design.steps[phase.step].end; ++digit)
    add_stride(pass.stride(digit, role, side));
  for (const int loop : problem.loops) add_stride(problem.arrays[role].strides[loop].bytes);
  if (design.columns() < problem.count(problem.columns))
    add_stride(design.columns() * problem.arrays[role].strides[problem.columns[0]].bytes);
  if (phase.step == 0 && design.cluster_blocks > 1)
    add_stride(design.count_butterflies(0) * problem.element_bytes(role));
  runs.bytes = std::min(runs.bytes, warp * problem.element_bytes(role));
  return runs;
}

/// From 0 to 1, by the number of pages that a tile touches.
double share_far(const Pass& pass, Role role) {
  constexpr double page_bytes = 2 << 20;
  double pages = 1;
  for (const int span : pass.problem.spans) {
    const auto extent = static_cast<double>(pass.problem.extents[span]);
    pages *=
        std::clamp(extent * static_cast<double>(pass.problem.arrays[role].strides[span].bytes) / page_bytes,
                   1.0, extent);
  }
  return std::min(std::log2(pages) / 10, 1.0);
}

void add_moving(Work& work, const Pass& pass, const Phase& phase, Role role, bool is_ring) {
  const auto& [problem, design] = pass;
  const Runs runs = find_runs(pass, phase, role, std::array{phase.start, phase.end(), phase.middle()}[role]);
  const bool is_spectrum =
      role == multiplier || problem.flow == (role == target ? Flow::onward : Flow::reversed);
  const double bytes = static_cast<double>(problem.bytes()) / 1e6 *
                       (role == multiplier ? problem.arrays[role].reals / 2.0 : 1) *
                       (is_spectrum ? share_of_modes_kept(problem) : share_in_support(problem));
  // Runs that lie close together share their cache lines.
  const Index reach = runs.bytes + line_bytes - runs.alignment;
  const double requests =
      bytes * ratio(runs.spacing == 0 ? reach : std::min(reach, runs.spacing), line_bytes * runs.bytes);
  (role == target ? work.stored_bytes : work.loaded_bytes) += bytes;
  (role == target ? work.store_requests : work.load_requests) += requests;
  if (role == target)
    work.partial_stores +=
        bytes * ratio(std::max<Index>(sector_bytes - runs.alignment, 0), sector_bytes * runs.bytes);
  if (is_ring) return;
  const bool has_columns = problem.arrays[role].strides[problem.spans[0]].bytes > problem.element_bytes(role);
  const double scattered_runs = has_columns ? requests / (runs.bytes > line_bytes ? 2 : 1) : 0;
  work.memory_bytes += bytes;
  work.scattered_runs += scattered_runs;
  work.far_runs += scattered_runs * share_far(pass, role);
  work.remote_requests += requests * problem.arrays[role].remote_share;
}

// A cluster must lie within one group of multiprocessors, of which Hopper's have up to 18.
Index count_resident_blocks(const Design& design, const GpuLimits& gpu_limits) {
  constexpr Index group = 18;
  const Index blocks = design.blocks_per_multiprocessor;
  if (design.cluster_blocks <= 2 || gpu_limits.multiprocessors < group)
    return gpu_limits.multiprocessors * blocks;
  return gpu_limits.multiprocessors / group *
         (group * blocks / design.cluster_blocks * design.cluster_blocks);
}

}  // namespace

double share_of_modes_kept(const PassProblem& problem) {
  double share = 1;
  for (const int span : problem.spans) {
    const Gap& gap = problem.gaps[span];
    const auto modes = static_cast<double>(problem.extents[span] * (span == rest ? problem.first_factor : 1));
    if (gap.length > 0)
      share *= span == problem.halved ? static_cast<double>(gap.start) / (modes / 2 + 1)
                                      : 1 - static_cast<double>(gap.length) / modes;
  }
  return share;
}

double share_in_support(const PassProblem& problem) {
  double share = 1;
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (problem.support[axis] != 0) share *= ratio(problem.support[axis], problem.axis_length(axis));
  }
  return share;
}

Work count_work(std::span<const Pass> passes, const GpuLimits& gpu_limits) {
  const Design& design = passes[0].design;
  Index blocks = 0;
  for (const Pass& pass : passes) blocks += pass.count_tiles() * design.cluster_blocks;
  const Index resident = count_resident_blocks(design, gpu_limits);
  const Index usable = divide_up(resident, design.blocks_per_multiprocessor);

  Work work;
  for (const Pass& pass : passes) {
    const Phases phases = pass.list_phases();
    const Index own_blocks = pass.count_tiles() * design.cluster_blocks;
    add_computing(work, pass, phases, divide_up(own_blocks, usable), ratio(own_blocks, blocks));
    add_moving(work, pass, phases[0], source, &pass != &passes.front());
    add_moving(work, pass, phases.back(), target, &pass != &passes.back());
    if (pass.problem.arrays[multiplier].reals != 0)
      add_moving(work, pass, phases[phases.size() / 2], multiplier, false);
  }

  constexpr Index l1_beyond_shared = 28 << 10;
  const Index at_once = std::min<Index>(design.blocks_per_multiprocessor, divide_up(blocks, usable));
  work.blocks = static_cast<double>(blocks);
  work.waves = static_cast<double>(divide_up(blocks, resident));
  work.resident_blocks = ratio(std::min(resident, blocks), gpu_limits.multiprocessors);
  work.imbalance = ratio(divide_up(blocks, usable) * gpu_limits.multiprocessors, blocks);
  work.free_l1 = ratio(gpu_limits.shared_bytes - at_once * count_shared_bytes(passes[0]) + l1_beyond_shared,
                       gpu_limits.shared_bytes);
  return work;
}

}  // namespace hyfft::fft
