// The machine that a plan runs on, real or described, as the cost model sees it.
#pragma once

#include <optional>

#include "framework/model/hardware.hpp"
#include "framework/planner/chunks.hpp"

namespace hyfft::model {

/// Its three lists have the same parts in the same order.
struct Topology {
  planner::Machine nodes{{}};          ///< has a rank for each run of consecutive ranks on one node
  planner::Machine ipc_groups{{}};     ///< has a rank for each IPC group, and the endpoints of messages
  planner::Machine ranks{{}};          ///< MPI's
  std::optional<Hardware> hardware{};  ///< from a machine file; without one, the generic machine is assumed
  bool has_gpus = true;                ///< on any rank
  MpiRoute route = MpiRoute::direct;   ///< the slowest of any rank
  Peer peer = Peer::store;             ///< the slowest link within any IPC group
  Exchange transport_kind = Exchange::p2p;
  /// The least memory of any part. Parts that share a GPU divide its memory, and on the host this is 0.
  Index memory_bytes = 0;
  Index workspace_limit = 0;  ///< the problem's

  [[nodiscard]] planner::Chunking chunking(int chunks) const;

  /// The hardware on which schedules with these links, this route and this transport are priced.
  [[nodiscard]] Hardware priced_hardware() const;

  /// The same nodes and ranks with the best links and route. It depends on no setting but the machine file.
  [[nodiscard]] Topology with_best_links() const;

  /// The ranks of one IPC group that have parts.
  [[nodiscard]] planner::Machine members_of(int ipc_group) const;
};

/// `groups` with the endpoints of messages. Those are MPI's ranks, except that each part is a rank of NCCL's.
planner::Machine with_endpoints(const planner::Machine& groups, const planner::Machine& ranks,
                                Exchange transport_kind);

/// How the GPUs of a described node reach each other, if `wanted` is the setting.
Peer described_link(const Hardware& hardware, Peer wanted);

}  // namespace hyfft::model
