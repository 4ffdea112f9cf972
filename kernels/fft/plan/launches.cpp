#include "kernels/fft/plan/launches.hpp"

#include <algorithm>
#include <utility>

#include "kernels/fft/device/solve.hpp"

namespace hyfft::fft {
namespace {

constexpr Index table_alignment = 256;

Index aligned(Index bytes) { return round_up(bytes, table_alignment); }

// The second pass lags by one and a half times as many planes as the GPU works on at once, so that it seldom
// waits for the first. The ring has slots for the planes in progress too, so that the first pass seldom waits
// for the second. But the whole ring must stay in the L2 cache. It may take half of that only if it has few
// slots.
Ring make_ring(const LaunchPlan& launch_plan, Index resident_blocks, const GpuLimits& gpu_limits) {
  constexpr Index enough_slots = 10;
  Ring ring = launch_plan.ring;
  if (ring.planes == 0) return ring;
  const Index tiles = (launch_plan.pass(0).count_tiles() + launch_plan.pass(1).count_tiles()) / ring.planes;
  const Index wanted = 5 * resident_blocks / (2 * tiles) + 2;
  const Index in_cache = gpu_limits.cache_bytes / ring.slot_bytes;
  const Index room = std::max(std::min(in_cache / 2, enough_slots), 3 * in_cache / 8);
  ring.slots = std::clamp<Index>(std::min(wanted, room), 2, ring.planes);
  ring.lag = ring.slots * 5 / 8;
  return ring;
}

void choose_hints(LaunchPlan& launch_plan, bool is_last, Index scratch_bytes, const GpuLimits& gpu_limits) {
  const PassProblem& problem = launch_plan.problems[0];
  Design& first = launch_plan.designs.front();
  const bool is_fused = launch_plan.designs.size() > 1;
  const Index bytes = problem.bytes();
  if (bytes < gpu_limits.cache_bytes / 4) return;

  // Data that no pass reads again is marked to be evicted first. That leaves the L2 cache to a ring, or to an
  // array of which it can keep a good share. The last launch also competes with the scratch for room.
  const bool is_crowded =
      2 * bytes + scratch_bytes > 4 * gpu_limits.cache_bytes / 5 || (is_last && scratch_bytes > 0);
  const bool nearly_fits = is_crowded && bytes < 3 * gpu_limits.cache_bytes / 2;
  const bool rewrites_for_next_launch = !is_last && launch_plan.is_in_place;
  const bool is_final = is_last && !launch_plan.problems.back().arrays[target].subarrays;
  first.is_streamed[source] = is_fused || (nearly_fits && !rewrites_for_next_launch);
  launch_plan.designs.back().is_streamed[target] = is_fused || (nearly_fits && is_final);

  // Prefetching helps where a multiprocessor has too few blocks to hide each other's loads. With short
  // contiguous runs, it would fetch too much. This GPU's L2 cache would not keep what lies on another.
  const Addressing& array = problem.arrays[source];
  const bool has_rows = problem.has_rows();
  const bool are_few = first.blocks_per_multiprocessor <= (is_fused || !has_rows ? 1 : 2);
  const Index run = has_rows ? problem.extents[problem.spans[0]] : first.columns();
  first.prefetches = are_few && run * 2 * problem.real_bytes >= line_bytes && !array.subarrays &&
                     array.remote_share == 0 && !problem.real_to_real && problem.flow != Flow::there_and_back;
}

/// The result lies in the device's memory, so the host may only take addresses within it.
const pme::Geometry& geometry_for(const Launch& launch, const Operands& operands) {
  return operands.cell.as<const pme::ReciprocalCell>()->by_line_axis[find_line_axis(launch.plan.pass(0))];
}

/// Fills in the address of a whole array, or else appends those of its subarrays to the origins.
void bind_array(ArrayLocation location, const Addressing& array, const Operands& operands, std::byte*& start,
                std::byte**& origins) {
  if (location.kind == ArrayLocation::Kind::scratch) {
    start = operands.scratch.pointer + location.index;
    return;
  }
  const Address* pieces =
      &(location.kind == ArrayLocation::Kind::load ? operands.loads : operands.stores)[location.index];
  start = pieces->pointer;
  if (!array.subarrays) return;
  for (const SubarrayGrid::Subarray& subarray : array.subarrays->list)
    *origins++ = pieces[subarray.piece].pointer + subarray.origin;
}

}  // namespace

Launches::Launches(FftPlan fft_plan, const GpuLimits& gpu_limits)
    : scale_(fft_plan.scale),
      four_step_first_(fft_plan.four_step_first),
      scratch_bytes_(fft_plan.scratch_bytes),
      array_bytes_(fft_plan.scratch_bytes) {
  for (LaunchPlan& launch_plan : fft_plan.launch_plans) {
    choose_hints(launch_plan, &launch_plan == &fft_plan.launch_plans.back(), array_bytes_, gpu_limits);
    add(std::move(launch_plan), gpu_limits);
  }
  // The sums must outlast the rings of later launches.
  moments_ = aligned(scratch_bytes_);
  for (const Launch& launch : launches_) {
    if (launch.plan.problems[0].sums())
      scratch_bytes_ = moments_ + aligned(launch.code.blocks * Index{sizeof(pme::Moments)});
  }
}

void Launches::add(LaunchPlan launch_plan, const GpuLimits& gpu_limits) {
  Launch& launch = launches_.emplace_back(
      Launch{.plan = std::move(launch_plan), .tables = aligned(std::ssize(constants_))});
  const std::vector<Pass> passes = launch.plan.list_passes();
  const Index resident_blocks =
      Index{gpu_limits.multiprocessors} * passes[0].design.blocks_per_multiprocessor;
  launch.ring = make_ring(launch.plan, resident_blocks, gpu_limits);
  launch.code = write_kernel(passes, launch.ring, resident_blocks, gpu_limits.target);
  constants_.resize(launch.tables);
  constants_.insert(constants_.end(), launch.code.tables.begin(), launch.code.tables.end());
  scratch_bytes_ = std::max(
      scratch_bytes_, array_bytes_ + launch.ring.slots * launch.ring.slot_bytes + launch.ring.count_bytes());
}

void Launches::bind(const Launch& launch, const Operands& operands, const std::byte* constants,
                    Parameters& parameters) const {
  const LaunchPlan& plan = launch.plan;
  const PassProblem& first = plan.problems.front();
  parameters.tables.fill(constants + launch.tables);
  parameters.scale_in_double = scale_;
  parameters.scale_in_single = static_cast<float>(scale_);
  parameters.four_step_first = static_cast<std::uint32_t>(four_step_first_);

  std::byte** origins = parameters.origins.data();
  bind_array(plan.from, first.arrays[source], operands, parameters.arrays[source], origins);
  bind_array(plan.to, plan.problems.back().arrays[target], operands, parameters.arrays[target], origins);
  if (plan.table) parameters.arrays[multiplier] = operands.loads[*plan.table].pointer;
  const bool is_aligned =
      reinterpret_cast<std::uintptr_t>(parameters.arrays[source]) % TensorShape::alignment == 0;
  parameters.has_tensor_map = launch.code.tensor && is_aligned ? 1 : 0;

  if (first.solve) {
    const pme::Geometry& geometry = geometry_for(launch, operands);
    parameters.lattice = &geometry.in_double;
    if (first.real_bytes == sizeof(float)) parameters.lattice = &geometry.in_single;
    if (first.sums()) parameters.moments_of_blocks = (operands.scratch + moments_).as<pme::Moments>();
  }
  if (launch.ring.planes == 0) return;
  const Address ring = operands.scratch + array_bytes_;
  parameters.ring = ring.pointer;
  parameters.counts = (ring + launch.ring.slots * launch.ring.slot_bytes).as<std::uint32_t>();
}

std::optional<pme::PartialSums> Launches::partial_sums(const Operands& operands) const {
  for (const Launch& launch : launches_) {
    if (launch.plan.problems[0].sums()) {
      return pme::PartialSums{(operands.scratch + moments_).as<pme::Moments>(),
                              static_cast<unsigned>(launch.code.blocks),
                              &geometry_for(launch, operands).frame};
    }
  }
  return std::nullopt;
}

}  // namespace hyfft::fft
