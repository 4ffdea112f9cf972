// To the planner, an IPC group is one rank. Each of its members plans all of it, and carries out its own
// share.
#pragma once

#include <string>
#include <vector>

#include "comm/topology/ipc_groups.hpp"
#include "comm/topology/link_kind.hpp"
#include "comm/topology/link_test.hpp"
#include "comm/transport/route.hpp"
#include "framework/planner/schedule.hpp"
#include "framework/setup/placement.hpp"
#include "framework/setup/plan_resources.hpp"

namespace hyfft {

struct IpcGroupView {
  IpcGroups ipc_groups{};
  planner::Machine machine{{}};  ///< whose ranks are the IPC groups
  planner::Rank rank{};
  std::string route_reason{};
  Exchange transport_kind = Exchange::p2p;  ///< between IPC groups; never automatic
  bool uses_tcp = false;
  int own_rank = 0;
  int first_part = 0;  ///< this rank's first part, numbered within the IPC group
};

/// What the context knows of this rank's node.
struct NodeInfo {
  std::optional<MpiAbilities> mpi{};  ///< nothing in a context made without MPI
  int node = 0;                       ///< identifies the node by its first rank
  mutable TestedLinks own_links{};
  mutable LinkHistory link_history{};  ///< of the links to other ranks
  /// Tests describe other machines by replacing it.
  decltype(&find_link_kind) kind_of_link = find_link_kind;
};

/// Collective, and only under MPI. The route that a plan on those devices would have between ranks.
RouteChoice predict_route(const Communicator& communicator, const std::vector<Device>& devices,
                          const Settings& settings, const NodeInfo& node_info);

/// Collective. Connects the plan's parts, forms the IPC groups, and chooses the route between them.
IpcGroupView make_ipc_group_view(const PlanResources& resources, const Placement& placement,
                                 const Settings& settings, const NodeInfo& node_info);

/// The lists of the IPC group's members, one after another, given those of all ranks.
template <class T>
std::vector<T> join_members(const IpcGroups& ipc_groups, const std::vector<std::vector<T>>& by_rank) {
  std::vector<T> joined;
  for (const std::vector<T>& theirs : ipc_groups.members(by_rank))
    joined.insert(joined.end(), theirs.begin(), theirs.end());
  return joined;
}

/// Collective. The same, given this rank's list.
template <class T>
std::vector<T> join_lists(const Communicator& communicator, const IpcGroups& ipc_groups,
                          std::vector<T> mine) {
  if (ipc_groups.count() == communicator.size()) return mine;
  return join_members(ipc_groups, communicator.gather_lists(mine));
}

/// The IPC group's schedule as one member runs it. That rank's parts come first, and messages name MPI ranks
/// in place of IPC groups.
planner::Schedule as_member(planner::Schedule schedule, const IpcGroupView& view, const Placement& placement);

}  // namespace hyfft
