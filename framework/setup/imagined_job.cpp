#include "framework/setup/imagined_job.hpp"

#include <utility>

#include "comm/transport/route.hpp"
#include "framework/model/helpers.hpp"

namespace hyfft {
namespace {

// Joins the ranks of each node into runs of up to `most_ranks`.
planner::Machine join_ranks(const planner::Machine& ranks, int ranks_per_node, int most_ranks) {
  std::vector<int> parts;
  for (int rank = 0; rank < ranks.ranks(); ++rank) {
    if (rank % ranks_per_node % most_ranks == 0) parts.push_back(0);
    parts.back() += ranks.parts_of(rank);
  }
  return planner::Machine(parts);
}

bool describes_peer_access(const model::Hardware& hardware) {
  return hardware.peer_rate > 0 || hardware.is_one_gpu;
}

// The rank with the most GPUs has the slowest route.
MpiRoute imagine_route(const model::Topology& topology, const model::Hardware& hardware,
                       const Settings& settings) {
  std::vector<Device> gpus;
  for (int rank = 0; rank < topology.ranks.ranks(); ++rank) {
    while (std::ssize(gpus) < topology.ranks.parts_of(rank))
      gpus.push_back(Device::cuda(static_cast<int>(gpus.size())));
  }
  const bool sends_within_nodes = topology.ipc_groups.ranks() > topology.nodes.ranks();
  BarredLinks barred;
  if (settings.peer == Peer::off) {
    const char* off = "HYFFT_PEER is off";
    if (gpus.size() > 1) barred.within_rank = off;
    if (sends_within_nodes) barred.between_ranks = off;
  }
  const MpiAbilities mpi{.library = "the machine file's MPI",
                         .is_cuda_aware = hardware.cuda_aware_mpi != model::CudaAwareMpi::no,
                         .takes_several_gpus = hardware.cuda_aware_mpi == model::CudaAwareMpi::several_gpus};
  return choose_route(settings.mpi_route, barred, mpi, gpus, topology.transport_kind).route;
}

// On a node with fewer GPUs than ranks, some ranks get none.
planner::Machine imagine_ranks(const std::vector<int>& gpus_by_node, int ranks_per_node) {
  std::vector<int> parts;
  for (const int gpus : gpus_by_node) {
    for (int rank = 0; rank < ranks_per_node; ++rank)
      parts.push_back(gpus / ranks_per_node + (rank < gpus % ranks_per_node ? 1 : 0));
  }
  return planner::Machine(parts);
}

model::Topology imagine_topology(const planner::Machine& ranks, const model::Hardware& hardware,
                                 const Settings& settings) {
  const int on_node = hardware.ranks_per_node;
  int in_group = settings.ipc_ranks > 0 ? settings.ipc_ranks : on_node;
  if (!describes_peer_access(hardware) || settings.peer == Peer::off) in_group = 1;
  model::Topology topology{
      .nodes = join_ranks(ranks, on_node, on_node),
      .ipc_groups = join_ranks(ranks, on_node, in_group),
      .ranks = ranks,
      .hardware = hardware,
      .peer = described_link(hardware, settings.peer),
      .memory_bytes = static_cast<Index>(hardware.memory_bytes) / (hardware.is_one_gpu ? ranks.parts() : 1)};
  if (topology.ipc_groups.ranks() == 1) return topology;
  if (settings.exchange != Exchange::automatic) topology.transport_kind = settings.exchange;
  if (settings.exchange == Exchange::nccl) topology.ipc_groups = ranks;  // as in a real plan
  topology.ipc_groups = model::with_endpoints(topology.ipc_groups, ranks, topology.transport_kind);
  topology.route = imagine_route(topology, hardware, settings);
  return topology;
}

}  // namespace

ImaginedPlan imagine_plan(const ImaginedJob& job, model::Overrides overrides) {
  const planner::Machine ranks = imagine_ranks(job.gpus_by_node, job.hardware.ranks_per_node);
  planner::CandidateParts candidates{ranks, std::vector<int>(ranks.ranks()),
                                     model::judge_sharing(job.hardware, job.settings.peer)};
  if (job.task.field.empty() && job.task.spectrum.empty()) {
    candidates.named = planner::Machine(candidates.spare);
    for (int rank = 0; rank < ranks.ranks(); ++rank) candidates.spare[rank] = ranks.parts_of(rank);
  }
  planner::PartSelection selection = choose_computing_parts(job.task, candidates, job.computing_parts);
  model::Topology topology = imagine_topology(selection.machine, job.hardware, job.settings);
  overrides.chunks = job.settings.chunks;
  model::Decision decision = decide(selection.task, selection.decomposition, topology, overrides);
  return {std::move(selection.task), std::move(topology), std::move(decision)};
}

}  // namespace hyfft
