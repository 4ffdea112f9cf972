#include "kernels/fft/plan/designs.hpp"

#include <algorithm>

#include "kernels/device/step.hpp"
#include "kernels/fft/device/pass_writer.hpp"
#include "kernels/fft/device/tensor_copy.hpp"
#include "kernels/fft/plan/radices.hpp"
#include "kernels/fft/plan/shared_layout.hpp"

namespace hyfft::fft {
namespace {

constexpr int most_threads = 1024;
constexpr int most_columns = 512;
constexpr Index reserved_bytes = 1024;  // of shared memory, for each block
constexpr Index shared_unit = 128;

using Counts = ShortList<int, 3 * max_steps>;

Index count_block_bytes(const Pass& pass) {
  Index points = 1;
  for (int digit = 0; digit < pass.design.digits.size(); ++digit)
    points *= pass.design.extent_in_block(digit);
  return points * 2 * pass.problem.real_bytes;
}

/// The bytes that one batch column adds to a contiguous run, or 0 if runs do not go across the columns.
Index count_run_bytes(const PassProblem& problem) {
  for (const Role role : {source, target}) {
    const Strides& strides = problem.arrays[role].strides;
    const auto is_slower = [&](int span) { return strides[span].bytes > strides[problem.columns[0]].bytes; };
    if (!problem.columns.empty() && std::ranges::all_of(problem.spans, is_slower))
      return problem.element_bytes(role);
  }
  return 0;
}

// Columns must fill a sector if they can, and two if it comes from memory and not from the cache. In a fused
// launch, which gives `threads`, unaligned rows need four. Beyond long runs, they only make a small tile
// larger.
Counts list_columns(const Pass& one_column, const GpuLimits& gpu_limits, int threads) {
  const auto& [problem, design] = one_column;
  const Index all = problem.count(problem.columns);
  const Index run_bytes = count_run_bytes(problem);
  const Index column_bytes = count_block_bytes(one_column);
  const Index largest_tile = gpu_limits.shared_bytes * std::max(gpu_limits.cluster_blocks / 2, 1);
  const bool has_unaligned_rows = problem.arrays[target].strides[problem.spans[0]].bytes % 32 != 0;
  Index shortest_run = 2 * problem.bytes() > gpu_limits.cache_bytes ? 64 : 32;
  if (threads != 0 && has_unaligned_rows) shortest_run = line_bytes;
  Counts counts;
  for (Index count = 1; count <= most_columns && count < 2 * all; count *= 2) {
    const bool can_grow =
        count < std::min<Index>(all, most_columns) && 4 * count * column_bytes <= largest_tile;
    const bool is_too_small = (run_bytes > 0 && count * run_bytes < shortest_run) ||
                              count * column_bytes * 128 < gpu_limits.shared_bytes;
    const bool is_long_enough = count > 1 && (run_bytes == 0 || count * run_bytes > 256);
    if (is_long_enough && design.steps.size() > 1 && count * column_bytes * 3 > gpu_limits.shared_bytes)
      break;
    if (!is_too_small || !can_grow) counts.push_back(static_cast<int>(std::min(count, all)));
  }
  if (design.steps.size() == 1 && threads != 0) counts.push_back(threads);
  return counts;
}

// A cluster is for a tile of which a multiprocessor would hold only a few. Its blocks get equal shares, or
// nearly so where the first digit is odd.
Counts list_clusters(const Pass& one_block, const GpuLimits& gpu_limits) {
  const auto& [problem, design] = one_block;
  Counts counts;
  counts.push_back(1);
  const bool can_cross =
      design.steps.size() > 1 && (!problem.needs_bluestein || problem.flow != Flow::there_and_back);
  const Index bytes = count_block_bytes(one_block);
  const int extent = design.digits[0].extent;
  for (int blocks = 2; blocks <= gpu_limits.cluster_blocks && can_cross; ++blocks) {
    const auto share = static_cast<int>(divide_up(extent, blocks));
    const Index block_bytes = bytes / extent * share;
    const bool is_even = share * blocks == extent || (extent % 2 == 1 && share * (blocks - 1) < extent &&
                                                      10 * share * blocks <= 11 * extent);
    if (is_even && 12 * block_bytes >= gpu_limits.shared_bytes && 2 * block_bytes < gpu_limits.shared_bytes)
      counts.push_back(blocks);
  }
  return counts;
}

// The numbers of threads with which some radix step takes one, two or three rounds.
Counts list_threads(const Design& design, const Search& search) {
  Counts counts;
  if (search.threads != 0) {
    counts.push_back(search.threads);
    return counts;
  }
  for (int step = 0; step < design.steps.size(); ++step) {
    for (Index rounds = 1; rounds <= (design.steps.size() == 1 || !search.is_thorough ? 1 : 3); ++rounds) {
      const auto threads = static_cast<int>(divide_up(design.count_butterflies(step), rounds * warp) * warp);
      if (threads <= most_threads && std::ranges::count(counts, threads) == 0) counts.push_back(threads);
    }
  }
  return counts;
}

// The occupancy: how many blocks a multiprocessor holds, if none is to spill registers.
int count_resident_blocks(const Pass& pass, const GpuLimits& gpu_limits) {
  // Each quarter of a multiprocessor has its own registers, and hands them out to warps in eights.
  constexpr int quarters = 4;
  constexpr int registers = 512;
  constexpr int most_registers = 255;
  const Index needed = round_up(count_registers(pass), 8);
  if (needed > most_registers) return 0;
  const Index threads = std::min<Index>(registers / needed * quarters * warp, gpu_limits.threads);
  const Index bytes = round_up(count_shared_bytes(pass), shared_unit) + reserved_bytes;
  return static_cast<int>(
      std::min<Index>({threads / pass.design.threads, gpu_limits.shared_bytes / bytes, 16}));
}

}  // namespace

// It has the values in flight, and room for indices and partial sums.
int count_registers(const Pass& pass) {
  const auto& [problem, design] = pass;
  int most = 0;
  for (const Phase& phase : pass.list_phases()) {
    const auto rounds = static_cast<int>(divide_up(design.count_butterflies(phase.step), design.threads));
    const int points = design.count_points(phase.step, Side::frequencies);
    const int values = 2 * points * (phase.loads || pass.changes_layout(phase) ? rounds : 1);
    const int multipliers = phase.turns ? rounds * points * problem.arrays[multiplier].reals : 0;
    const int moments = problem.sums() && (!phase.turns || rounds > 1) && phase.start == Side::frequencies
                            ? 2 * pme::moment_count
                            : 0;
    most = std::max(most, (values + multipliers) * problem.real_bytes / 4 + moments);
  }
  // Twiddle factors in double precision take many registers while the next rounds' values wait.
  const bool is_crowded = problem.real_bytes == 8 && most <= 64 && design.cluster_blocks > 1 &&
                          design.digits.size() > design.steps.size() + 1;
  return most + 30 + (most > 100 || is_crowded ? 10 : 0);
}

bool complete_design(const PassProblem& problem, Design& design, const GpuLimits& gpu_limits) {
  const Pass pass{problem, design};
  const Index spare_bytes = gpu_limits.shared_bytes / design.blocks_per_multiprocessor - reserved_bytes -
                            shared_unit - count_shared_bytes(pass);
  const Index elements = design.shared_elements;
  lay_out_shared_memory(
      problem, design,
      elements + std::clamp(spare_bytes / 2 / problem.real_bytes, elements / 16, elements / 2));
  design.blocks_per_multiprocessor = count_resident_blocks(pass, gpu_limits);
  return design.blocks_per_multiprocessor > 0;
}

void list_designs(const PassProblem& problem, const GpuLimits& gpu_limits, const Search& search,
                  const std::function<void(const Design&)>& visit) {
  for (Design& design : list_factorizations(problem, gpu_limits.radix, search.is_thorough)) {
    const Pass pass{problem, design};
    const auto visit_threads = [&] {
      for (const int count : list_threads(design, search)) {
        design.threads = count;
        design.blocks_per_multiprocessor = count_resident_blocks(pass, gpu_limits);
        if (design.blocks_per_multiprocessor > 0) visit(design);
      }
    };
    for (const int columns : list_columns(pass, gpu_limits, search.threads)) {
      design.digits.back().radix = design.digits.back().extent = columns;
      design.cluster_blocks = 1;
      for (const int blocks : list_clusters(pass, gpu_limits)) {
        design.cluster_blocks = blocks;
        const Index elements =
            design.steps.size() == 1 ? 0 : count_block_bytes(pass) / 2 / problem.real_bytes;
        if (elements * 2 * problem.real_bytes > gpu_limits.shared_bytes) continue;
        design.shared_elements = static_cast<int>(elements);
        const Index twiddle_bytes = Twiddles::count_bytes(pass);
        design.crosses_densely = blocks > 1 && design.steps.size() > 2 && count_run_bytes(problem) == 0 &&
                                 problem.flow != Flow::reversed;
        design.copies_twiddles =
            blocks > 1 && twiddle_bytes > 0 && 3 * twiddle_bytes <= elements * 2 * problem.real_bytes;
        design.box_width = 0;
        visit_threads();
        design.box_width = gpu_limits.has_tensor_copies && search.is_thorough ? choose_box_width(pass) : 0;
        if (design.box_width > 0) visit_threads();
      }
    }
  }
}

}  // namespace hyfft::fft
