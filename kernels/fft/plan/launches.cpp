#include "kernels/fft/plan/launches.hpp"

#include <algorithm>
#include <utility>

namespace hyfft::fft {
namespace {

constexpr Index table_alignment = 256;

// The second pass lags by one and a half times as many planes as the GPU works on at once, so that it seldom
// waits for the first. The ring has slots for the planes in progress too, so that the first pass seldom waits
// for the second. But the whole ring must stay in the L2 cache.
FusedPasses make_fused_passes(const LaunchPlan& launch_plan, Index resident_blocks,
                              const GpuLimits& gpu_limits) {
  const Index planes = launch_plan.problems[0].loops.back().extent;
  const std::array tiles{launch_plan.designs[0].tiles / planes, launch_plan.designs[1].tiles / planes};
  const Index wanted = 5 * resident_blocks / (2 * (tiles[0] + tiles[1])) + 2;
  const Index slots =
      std::clamp<Index>(std::min(wanted, gpu_limits.cache_bytes / 2 / launch_plan.slot_bytes), 2, planes);
  const Index lag = slots * 5 / 8;
  return {.period = Divisor::of(tiles[0] + tiles[1]),
          .slots = Divisor::of(slots),
          .tiles = {static_cast<unsigned>(tiles[0]), static_cast<unsigned>(tiles[1])},
          .planes = static_cast<unsigned>(planes),
          .lag = static_cast<unsigned>(lag),
          .slot_bytes = launch_plan.slot_bytes};
}

void choose_hints(LaunchPlan& launch_plan, bool is_last, Index scratch_bytes, const GpuLimits& gpu_limits) {
  KernelConfig& first = launch_plan.designs.front().config;
  KernelConfig& last = launch_plan.designs.back().config;
  const bool is_fused = launch_plan.designs.size() > 1;
  const Index bytes = launch_plan.problems[0].bytes();
  if (bytes < gpu_limits.cache_bytes / 4) return;

  // Data that no pass reads again is marked to be evicted first. That leaves the L2 cache to a ring, or to an
  // array of which it can keep a good share.
  const bool nearly_fits =
      2 * bytes + scratch_bytes > 4 * gpu_limits.cache_bytes / 5 && bytes < 3 * gpu_limits.cache_bytes / 2;
  const bool is_final = is_last && last.accesses[target].cut_axes == 0;
  first.accesses[source].is_streamed = is_fused || nearly_fits ? 1 : 0;
  last.accesses[target].is_streamed = is_fused || (nearly_fits && is_final) ? 1 : 0;

  // Prefetching helps where a multiprocessor has too few blocks to hide each other's loads. With short
  // contiguous runs, it would fetch too much.
  const bool are_few = first.blocks_per_multiprocessor <= (is_fused || first.column_span == 0 ? 1 : 2);
  const bool has_long_runs =
      first.accesses[source].cut_axes == 0 && first.lengths[0] * 2 * first.real_bytes >= 128;
  const bool skips_modes = first.flow == reversed && std::ranges::any_of(first.gaps, &Gap::length);
  const bool loads_its_tile =
      first.r2r_kind == none && !skips_modes && (first.is_real == 0 || first.column_span != 0);
  const bool is_local =
      launch_plan.problems[0].remote_shares[source] == 0;  // or this GPU's L2 cache would not keep it
  first.prefetches =
      are_few && has_long_runs && is_local && loads_its_tile && first.flow != there_and_back ? 1 : 0;
}

const LaunchPlan* find_summing(const FftPlan& fft_plan) {
  const auto found = std::ranges::find_if(fft_plan.launch_plans, [](const LaunchPlan& launch_plan) {
    return launch_plan.problems[0].config.solve.sums != 0;
  });
  return found == fft_plan.launch_plans.end() ? nullptr : &*found;
}

/// The result lies in the device's memory, so the host may only take addresses within it.
const pme::Geometry& geometry_for(const LaunchPlan& launch_plan, const Operands& operands) {
  return operands.cell.as<const pme::ReciprocalCell>()->by_line_axis[launch_plan.problems[0].line_axis];
}

}  // namespace

Launches::Launches(FftPlan fft_plan, const GpuLimits& gpu_limits)
    : fft_plan_(std::move(fft_plan)), moments_(fft_plan_.scratch_bytes) {
  if (const LaunchPlan* convolution_launch = find_summing(fft_plan_))
    fft_plan_.scratch_bytes +=
        divide_up(convolution_launch->designs[0].tiles * Index{sizeof(pme::Moments)}, table_alignment) *
        table_alignment;
  scratch_bytes_ = fft_plan_.scratch_bytes;
  for (std::size_t side = 0; side < subarray_tables_.size(); ++side) {
    std::ranges::transform(fft_plan_.subarrays[side].tables, subarray_tables_[side].begin(),
                           [&](const auto& table) { return add_constants(table.data(), table.size()); });
  }
  for (LaunchPlan& launch_plan : fft_plan_.launch_plans) {
    choose_hints(launch_plan, &launch_plan == &fft_plan_.launch_plans.back(), fft_plan_.scratch_bytes,
                 gpu_limits);
    add(launch_plan, gpu_limits);
  }
}

void Launches::add(const LaunchPlan& launch_plan, const GpuLimits& gpu_limits) {
  const std::vector<Design>& designs = launch_plan.designs;
  const Index resident_blocks =
      Index{gpu_limits.multiprocessors} * designs[0].config.blocks_per_multiprocessor;
  Launch& launch = launches_.emplace_back(Launch{{}, static_cast<unsigned>(designs[0].tiles)});
  Binding& binding = bindings_.emplace_back();
  for (std::size_t i = 0; i < designs.size(); ++i) {
    Pass pass = make_pass(launch_plan.problems[i], designs[i]);
    if (pass.config.solve.is_on != 0) add_modes(pass, launch_plan.problems[i].line_axis);
    launch.configs.push_back(pass.config);
    launch.shared_bytes =
        std::max(launch.shared_bytes, pass.config.shared_elements * 2 * pass.config.real_bytes);
    PassArguments& arguments = binding.arguments[i] = pass.arguments;
    arguments.tiles_ahead = static_cast<unsigned>(resident_blocks / std::ssize(designs));
    arguments.scale = Number::of(fft_plan_.scale);
    if (const auto [length, first] = fft_plan_.four_step_twiddle; length != 0)
      arguments.four_step_twiddle = {static_cast<unsigned>(length), static_cast<unsigned>(first),
                                     Number::of(2 / static_cast<double>(length))};
    const std::vector<std::complex<float>> singles(pass.twiddles.begin(), pass.twiddles.end());
    binding.twiddles[i] = add_constants(
        pass.config.real_bytes == 4 ? static_cast<const void*>(singles.data()) : pass.twiddles.data(),
        singles.size() * 2 * pass.config.real_bytes);
  }
  if (designs.size() == 1) return;
  const FusedPasses& fused = binding.fused = make_fused_passes(launch_plan, resident_blocks, gpu_limits);
  launch.blocks = (fused.planes + fused.lag) * fused.period.value;
  launch.shared_bytes = std::max(launch.shared_bytes, int{sizeof(unsigned)});  // for the block index
  launch.count_bytes = (2 * Index{fused.planes} + 1) * Index{sizeof(unsigned)};
  scratch_bytes_ = std::max<Index>(
      scratch_bytes_, fft_plan_.scratch_bytes + fused.slots.value * fused.slot_bytes + launch.count_bytes);
}

void Launches::add_modes(Pass& pass, int line_axis) const {
  for (int table = 0; const int axis : {line_axis, 1 - line_axis, 2}) {
    pass.arguments.solve.tables[table++] = static_cast<unsigned>(pass.twiddles.size());
    std::ranges::copy(pme::list_modes(fft_plan_.solve.influence, axis, fft_plan_.solve.modes.extent(axis)),
                      std::back_inserter(pass.twiddles));
  }
}

Index Launches::add_constants(const void* data, std::size_t bytes) {
  const Index offset = divide_up(std::ssize(constants_), table_alignment) * table_alignment;
  constants_.resize(offset + bytes);
  std::copy_n(static_cast<const std::byte*>(data), bytes, constants_.begin() + offset);
  return offset;
}

void Launches::bind(std::size_t launch, const Operands& operands, const std::byte* constants,
                    AllParameters& parameters) const {
  const LaunchPlan& launch_plan = fft_plan_.launch_plans[launch];
  const Binding& binding = bindings_[launch];
  const std::size_t last = launch_plan.problems.size() - 1;
  for (std::size_t i = 0; i <= last; ++i) {
    parameters.passes[i] = binding.arguments[i];
    parameters.passes[i].twiddles = constants + binding.twiddles[i];
  }
  const unsigned subarrays = bind_array(launch_plan.from, operands, constants, 0,
                                        parameters.passes[0].views[source], parameters.subarrays);
  bind_array(launch_plan.to, operands, constants, subarrays, parameters.passes[last].views[target],
             parameters.subarrays);
  if (launch_plan.table)
    parameters.passes[0].views[multiplier].start = operands.loads[*launch_plan.table].as<char>();
  if (launch_plan.problems[0].config.solve.is_on != 0) {
    Solving& solve = parameters.passes[0].solve;
    const pme::Geometry& geometry = geometry_for(launch_plan, operands);
    solve.lattice = &geometry.in_double;
    if (launch_plan.problems[0].config.real_bytes == sizeof(float)) solve.lattice = &geometry.in_single;
    solve.of_blocks = (operands.scratch + moments_).as<pme::Moments>();
  }
  if (last == 0) return;
  const Address ring = operands.scratch + fft_plan_.scratch_bytes;
  parameters.passes[0].views[target].start = parameters.passes[1].views[source].start = ring.as<char>();
  parameters.fused = binding.fused;
  parameters.fused.counts = (ring + binding.fused.slots.value * binding.fused.slot_bytes).as<unsigned>();
}

std::optional<pme::PartialSums> Launches::partial_sums(const Operands& operands) const {
  const LaunchPlan* convolution_launch = find_summing(fft_plan_);
  if (convolution_launch == nullptr) return std::nullopt;
  return pme::PartialSums{(operands.scratch + moments_).as<pme::Moments>(),
                          static_cast<unsigned>(convolution_launch->designs[0].tiles),
                          &geometry_for(*convolution_launch, operands).frame};
}

// Returns how many subarrays it has filled in.
unsigned Launches::bind_array(ArrayLocation location, const Operands& operands, const std::byte* constants,
                              unsigned first_subarray, View& view, Subarray* subarrays) const {
  if (location.kind == ArrayLocation::Kind::scratch) {
    view.start = (operands.scratch + location.index).as<char>();
    return 0;
  }
  const std::vector<Address>& pieces =
      location.kind == ArrayLocation::Kind::load ? operands.loads : operands.stores;
  const auto side = static_cast<std::size_t>(location.kind);
  view.start = pieces[location.index].as<char>();
  if (fft_plan_.subarrays[side].cut_axes == 0) return 0;
  view.first_subarray = first_subarray;
  for (int axis = 0; axis < max_spans; ++axis)
    view.subarray_tables[axis] =
        reinterpret_cast<const unsigned char*>(constants + subarray_tables_[side][axis]);
  for (const SubarrayGrid::Entry& entry : fft_plan_.subarrays[side].list) {
    subarrays[first_subarray] = entry.subarray;
    subarrays[first_subarray++].origin = (pieces[location.index + entry.piece] + entry.origin).as<char>();
  }
  return static_cast<unsigned>(fft_plan_.subarrays[side].list.size());
}

}  // namespace hyfft::fft
