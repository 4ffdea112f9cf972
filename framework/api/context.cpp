// Making a Context: finding the ranks' nodes, cores and devices, and cutting a grid among their parts.
#include <fmt/ranges.h>

#include <algorithm>
#include <hyfft/context.hpp>
#include <iterator>
#include <utility>

#include "base/fail.hpp"
#include "base/log.hpp"
#include "base/threads.hpp"
#include "comm/topology/gpu_choice.hpp"
#include "comm/topology/launcher.hpp"
#include "framework/planner/block.hpp"
#include "framework/planner/machine.hpp"
#include "framework/setup/context_state.hpp"
#include "framework/setup/layouts.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

using detail::ContextState;

/// Collective. The ranks of this rank's node, in order.
std::vector<int> find_node_ranks(const Communicator& communicator) {
  const std::vector<std::string> nodes = communicator.gather(identify_node());
  std::vector<int> ranks;
  for (int rank = 0; rank < communicator.size(); ++rank) {
    if (nodes[rank] == nodes[communicator.rank()]) ranks.push_back(rank);
  }
  return ranks;
}

// Collective. Limits this rank's threads to its share of the node's cores. The job's ranks outside the
// context need cores too; if this rank is not bound to cores, they are taken to be unbound as well.
void share_cores(const ContextState& context, const std::vector<int>& node_ranks) {
  const int launched =
      context.cores.bound == context.cores.available ? find_local_ranks().value_or(LocalRanks{}).count : 1;
  if (context.communicator.size() == 1 && launched == 1) return;
  const Processors mine = find_given_processors();
  const std::vector<Processors> by_rank = context.communicator.gather_lists(mine);
  std::vector<Processors> of_node(node_ranks.size());
  std::ranges::transform(node_ranks, of_node.begin(), [&](int rank) { return by_rank[rank]; });
  const int even_share = std::max(1, static_cast<int>(mine.size()) / launched);
  limit_host_threads(std::min(share_processors(mine, of_node), even_share));
}

// Collective. Divides a node's GPUs among its ranks, leaving out those that name their own devices.
// `choose_gpu` could not ask the other ranks, and took them to see the same GPUs, so its choice holds only if
// they do.
void choose_devices(ContextState& context, const std::vector<int>& node_ranks,
                    std::vector<std::string>& warnings) {
  const Communicator& communicator = context.communicator;
  if (context.devices.empty()) context.devices = context.settings.devices;
  check_devices(context.devices);
  std::vector<std::string> seen;
  if (context.devices.empty())
    std::ranges::transform(find_gpus().visible, std::back_inserter(seen), &Gpu::uuid);

  const std::vector<std::vector<std::string>> seen_by_rank = communicator.gather_texts(seen);
  std::vector<std::vector<std::string>> seen_on_node(node_ranks.size());
  std::ranges::transform(node_ranks, seen_on_node.begin(), [&](int rank) { return seen_by_rank[rank]; });
  const auto place =
      static_cast<int>(std::ranges::find(node_ranks, communicator.rank()) - node_ranks.begin());
  const bool see_the_same =
      std::ranges::all_of(seen_on_node, [&](const auto& theirs) { return theirs.empty() || theirs == seen; });
  if (const std::optional<Device> gpu = chosen_gpu();
      gpu && context.devices.empty() && (see_the_same || seen.size() == 1)) {
    context.devices = {*gpu};
    if (const std::optional<std::string> warning = warn_about_distance(*gpu, affinities_of_gpus()))
      warnings.push_back(*warning);
  }
  if (context.devices.empty()) context.devices = share_gpus(seen_on_node, place);
  if (!context.devices.empty()) return;
  context.devices = {Device::host()};
  warnings.push_back(
      fmt::format("no GPU was found ({}), so the host's cores compute; if that is what you want, set "
                  "HYFFT_DEVICES=host",
                  find_gpus().why_none));
}

// Collective. It opens no GPU: a CUDA context costs memory, and the GPU may be another job's.
void survey(ContextState& context) {
  context.cores = count_cores();
  require_agreement(context.communicator, list_shared_settings(context.settings));

  std::vector<std::string> warnings = warn_about_unknown_variables();
  const std::vector<int> node_ranks = find_node_ranks(context.communicator);
  context.node_info.node = node_ranks.front();
  share_cores(context, node_ranks);
  choose_devices(context, node_ranks, warnings);
  context.parts_per_rank = context.communicator.gather_values(static_cast<int>(context.devices.size()));
  if (const std::optional<std::string> warning =
          warn_about_binding(context.cores, count_distinct(context.devices)))
    warnings.push_back(*warning);
  context.warnings = context.communicator.gather_distinct(warnings);
  if (context.communicator.rank() == 0 && context.settings.log != Log::off)
    std::ranges::for_each(context.warnings, warn_once);
}

// Collective.
std::shared_ptr<const ContextState> make_state(Communicator communicator, bool uses_mpi,
                                               const std::vector<Device>& devices, const Options& options) {
  std::shared_ptr<ContextState> state;
  communicator.agree([&] {
    state = std::make_shared<ContextState>(Communicator(), NodeInfo{}, options, devices, resolve(options));
    if (uses_mpi) state->node_info.mpi = find_mpi_abilities();
  });
  state->communicator = std::move(communicator);
  state->communicator.set_timeout(state->settings.timeout);
  state->communicator.agree([&] { survey(*state); });
  return state;
}

// Replaces the zeros by the factors of `parts` whose sum is least, with the larger ones on the slower axes.
Index3 complete_pieces(const Index3& pieces, Index parts) {
  const auto allows = [&](int axis, Index count) { return pieces[axis] == 0 || pieces[axis] == count; };
  const auto sum = [](const Index3& counts) { return counts[0] + counts[1] + counts[2]; };
  std::optional<Index3> best;
  for (Index a = parts; a >= 1; --a) {
    for (Index b = parts % a == 0 ? parts / a : 0; b >= 1; --b) {
      const Index3 counts{a, b, parts / a / b};
      const bool fits = a * b * counts[2] == parts && allows(0, a) && allows(1, b) && allows(2, counts[2]);
      if (fits && (!best || sum(counts) < sum(*best))) best = counts;
    }
  }
  if (!best) {
    fail(
        "a grid cannot be cut into {} pieces for {} parts; their product must be {}, and 0 leaves an axis "
        "open",
        fmt::join(pieces, "x"), parts, parts);
  }
  return *best;
}

}  // namespace

double detail::find_timeout(const std::function<Options()>& options) noexcept {
  try {
    return resolve(options()).timeout;
  } catch (const std::exception&) {
    return 0;
  }
}

// An error here would reach only this rank, and could leave the others waiting in MPI_Init.
std::optional<Device> choose_gpu() noexcept {
  try {
    const std::vector<Device> named = resolve({}).devices;
    if (count_distinct(named) > 1) return std::nullopt;
    const std::optional<Device> gpu = named.empty() ? choose_gpu_of_process() : named.front();
    if (!gpu || gpu->kind != Device::Kind::cuda) return std::nullopt;
    make_gpu_current(*gpu);
    return gpu;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

Context::Context(MPI_Comm communicator, const std::vector<Device>& devices, const Options& options)
    : state_(make_state(Communicator(communicator, detail::find_timeout([&] { return options; })), true,
                        devices, options)) {}

Context::Context(const std::vector<Device>& devices, const Options& options)
    : state_(make_state({}, false, devices, options)) {}

Context::Context(ContextState&& state) : state_(std::make_shared<ContextState>(std::move(state))) {}

Context Context::imagine(const std::string& machine_file, int gpus) {
  ContextState state;
  const model::Hardware& hardware = state.described.emplace(model::read_hardware(machine_file));
  if (gpus == 0) gpus = hardware.nodes * hardware.gpus_per_node;
  if (gpus < 1 || gpus > model::max_gpus)
    fail("a described machine can have 1 to {} GPUs, not {}", model::max_gpus, gpus);
  if (gpus > hardware.gpus_per_node && hardware.network_rate == 0) {
    fail("{} GPUs need several nodes of {}, but '{}' describes no network; add 'network_gb_per_s'", gpus,
         hardware.gpus_per_node, machine_file);
  }
  for (int left = gpus; left > 0; left -= hardware.gpus_per_node)
    state.parts_per_rank.push_back(std::min(left, hardware.gpus_per_node));
  for (int gpu = 0; gpu < gpus; ++gpu) state.devices.push_back(Device::cuda(gpu));
  return Context(std::move(state));
}

const ContextState& ContextState::of_real(const Context& context) {
  const ContextState& state = of(context);
  if (state.described) fail("this context's machine is only imagined, so it serves only Plan::predict");
  return state;
}

int Context::rank() const { return state_->communicator.rank(); }
int Context::ranks() const { return state_->communicator.size(); }
const std::vector<Device>& Context::devices() const { return state_->devices; }

std::string Context::report() const {
  std::string report;
  ContextState::of_real(*this).communicator.agree([&] { report = write_report(*state_); });
  return report;
}

std::vector<Layout> Context::split(const Index3& size, const Index3& pieces) const {
  check_size(size);
  const planner::Machine machine(state_->parts_per_rank);
  const Index3 counts = complete_pieces(pieces, machine.parts());
  std::vector<Layout> layouts;
  for (const Device device : devices()) {
    const Index part = machine.first_part(rank()) + std::ssize(layouts);
    layouts.push_back(
        {planner::box_of(planner::grid_piece(planner::block_of({{}, size}), counts, part)), device});
  }
  return layouts;
}

}  // namespace hyfft
