#include "framework/setup/outline.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "base/fail.hpp"
#include "base/log.hpp"
#include "comm/topology/memory_check.hpp"
#include "framework/model/helpers.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft::detail {
namespace {

// Collective. Only rank 0 needs to see the file.
std::optional<model::Hardware> read_machine_file(const Communicator& communicator, const std::string& path) {
  if (path.empty()) return std::nullopt;
  return communicator.gather_values(communicator.rank() == 0 ? model::read_hardware(path) : model::Hardware{})
      .front();
}

// Collective. The least memory that any part on a GPU has, or 0 if there is no such part. Parts that share a
// GPU divide its memory, even if they belong to different ranks.
Index gather_memory_bytes(const Communicator& communicator, const std::vector<Device>& devices) {
  struct PartMemory {
    std::size_t gpu;  // a hash of its UUID
    Index bytes;
  };
  std::vector<PartMemory> mine;
  for (const Device device : devices) {
    if (device.kind != Device::Kind::cuda) continue;
    const Gpu& gpu = find_gpus().visible[device.ordinal];
    mine.push_back({std::hash<std::string>{}(gpu.uuid), gpu.memory_bytes});
  }
  std::map<std::size_t, Index> parts_by_gpu;
  Index least = std::numeric_limits<Index>::max();
  for (const std::vector<PartMemory>& theirs : communicator.gather_lists(mine)) {
    for (const auto& [gpu, bytes] : theirs) least = std::min(least, bytes / ++parts_by_gpu[gpu]);
  }
  return parts_by_gpu.empty() ? 0 : least;
}

// Collective. Routes and links are declared from the fastest to the slowest, so the greatest is the slowest.
model::Topology gather_topology(const PlanResources& resources, const Placement& placement,
                                const IpcGroupView& view, int node) {
  struct RankTopology {
    int node;
    int parts;
    bool has_gpus;
    MpiRoute route;
    Peer peer = Peer::store;
  };
  const auto& [communicator, parts] = resources;
  RankTopology mine{node, static_cast<int>(parts.size()), has_gpus(parts), view.rank.route};
  for (const std::vector<Peer>& links : view.rank.links)
    mine.peer = std::max(mine.peer, std::ranges::max(links));
  const std::vector<RankTopology> ranks = communicator.gather_values(mine);

  std::vector<int> parts_per_node;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (rank == 0 || ranks[rank].node != ranks[rank - 1].node) parts_per_node.push_back(0);
    parts_per_node.back() += ranks[rank].parts;
  }
  return {.nodes = planner::Machine(parts_per_node),
          .ipc_groups = view.machine,
          .ranks = placement.machine,
          .has_gpus = std::ranges::any_of(ranks, &RankTopology::has_gpus),
          .route = std::ranges::max(ranks, {}, &RankTopology::route).route,
          .peer = std::ranges::max(ranks, {}, &RankTopology::peer).peer,
          .transport_kind = view.transport_kind,
          .memory_bytes = gather_memory_bytes(communicator, placement.devices)};
}

// Collective. Planning kernels for a grid that cannot fit could take long, or fail with a less helpful error.
void require_capacity(const PlanResources& resources, const Placement& placement) {
  for (const LocalArrays* arrays : {&placement.field, &placement.spectrum}) {
    std::vector<MemoryRequest> requests;
    requests.reserve(arrays->layouts.size());
    for (std::size_t i = 0; i < arrays->layouts.size(); ++i) {
      requests.push_back({resources.parts[arrays->parts[i]].get(), Memory::device,
                          arrays->layouts[i].box.volume() * arrays->batch * size_of(arrays->element)});
    }
    require_capacity_for_all(resources.communicator, requests);
  }
}

}  // namespace

PlanOutline make_outline(const Request& request) {
  const ContextState& context = *request.context;
  const auto resources = std::make_shared<PlanResources>(context.communicator.duplicate());
  const Communicator& communicator = resources->communicator;
  const Settings settings = resolve(request.options, context.options);
  const bool is_halo = request.signature.operation == Operation::halo;

  const planner::Task task = agree_on_task(communicator, request.signature, request.problem, settings);
  const std::optional<model::Hardware> hardware =
      is_halo ? std::nullopt : read_machine_file(communicator, settings.machine);
  Placement placement = is_halo ? place_halo(communicator, task, request.halo)
                                : place(communicator, task, request.signature, request.problem,
                                        context.devices, model::judge_sharing(hardware, settings.peer));

  resources->parts = open_parts(placement.devices);
  const IpcGroupView view = make_ipc_group_view(*resources, placement, settings, context.node_info);
  if (!view.ipc_groups.obstacle.empty() && communicator.rank() == 0 && settings.log != Log::off)
    warn_once(fmt::format(
        "MPI carries data within a node, because {}; if that is what you want, set HYFFT_IPC_RANKS={}",
        view.ipc_groups.obstacle, view.ipc_groups.common_size()));
  if (is_halo) return {resources, settings, request.problem, std::move(placement), view};

  model::Topology topology = gather_topology(*resources, placement, view, context.node_info.node);
  topology.hardware = hardware;
  topology.workspace_limit = request.problem.workspace_limit;
  model::Overrides overrides = request.overrides;
  overrides.chunks = settings.chunks;
  model::Decision decision = decide(placement.task, placement.usual_decomposition, topology, overrides);

  placement = with_chosen_layouts(std::move(placement), decision, communicator.rank());
  if (!request.is_dry) require_capacity(*resources, placement);
  Problem problem = request.problem;
  problem.field = placement.field.layouts;
  problem.spectrum = placement.spectrum.layouts;
  return {.resources = resources,
          .settings = settings,
          .problem = std::move(problem),
          .placement = std::move(placement),
          .ipc_view = view,
          .topology = std::move(topology),
          .overrides = overrides,
          .decision = std::move(decision)};
}

}  // namespace hyfft::detail
