#include "framework/model/topology.hpp"

#include <algorithm>
#include <vector>

namespace hyfft::model {
namespace {

std::vector<int> parts_by_rank(const planner::Machine& machine) {
  std::vector<int> parts(machine.ranks());
  for (int rank = 0; rank < machine.ranks(); ++rank) parts[rank] = machine.parts_of(rank);
  return parts;
}

}  // namespace

planner::Chunking Topology::chunking(int chunks) const {
  constexpr Index percent_for_workspace = 3;
  const Index allowance = memory_bytes / 100 * percent_for_workspace;
  return {chunks, has_gpus, route, peer,
          workspace_limit > 0 ? std::min(allowance, workspace_limit) : allowance};
}

Hardware Topology::priced_hardware() const {
  const bool mpi_joins_gpus_of_one_node =
      nodes.ranks() == 1 && ipc_groups.ranks() > 1 && has_gpus && route != MpiRoute::staged;
  Hardware priced = hardware.value_or(mpi_joins_gpus_of_one_node ? one_generic_node : Hardware{});
  // NCCL gives each GPU the card nearest to it, however many GPUs a rank has.
  if (transport_kind == Exchange::nccl) priced.cards_per_rank = priced.cards_per_node;
  return priced;
}

Topology Topology::with_best_links() const {
  return {.nodes = nodes,
          .ipc_groups = with_endpoints(nodes, ranks, Exchange::p2p),
          .ranks = ranks,
          .hardware = hardware,
          .memory_bytes = static_cast<Index>(hardware.value_or(Hardware{}).memory_bytes)};
}

planner::Machine Topology::members_of(int ipc_group) const {
  std::vector<int> parts;
  for (int part = ipc_groups.first_part(ipc_group); part < ipc_groups.first_part(ipc_group + 1);
       part += parts.back())
    parts.push_back(ranks.parts_of(ranks.rank_of(part)));
  return planner::Machine(parts);
}

planner::Machine with_endpoints(const planner::Machine& groups, const planner::Machine& ranks,
                                Exchange transport_kind) {
  return {parts_by_rank(groups),
          transport_kind == Exchange::nccl ? std::vector(ranks.parts(), 1) : parts_by_rank(ranks)};
}

// Copy engines work without peer access too, through the host.
Peer described_link(const Hardware& hardware, Peer wanted) {
  if (wanted != Peer::automatic) return wanted;
  return hardware.is_one_gpu || (hardware.peer_rate > 0 && hardware.peer_stores_pay) ? Peer::store
                                                                                     : Peer::copy;
}

}  // namespace hyfft::model
