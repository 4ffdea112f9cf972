// Decides a plan's decomposition and chunks. Planning, prediction and the tuner all go through `decide`. It
// is a pure function, so ranks that give it the same arguments reach the same decision without communicating.
#pragma once

#include <optional>
#include <string>

#include "framework/model/hardware.hpp"
#include "framework/planner/chunks.hpp"

namespace hyfft::model {

/// The machine that a plan runs on. Both of its lists have the same parts in the same order.
struct Topology {
  planner::Machine nodes{{}};          ///< has a rank for each run of consecutive ranks on one node
  planner::Machine ipc_groups{{}};     ///< has a rank for each IPC group
  std::optional<Hardware> hardware{};  ///< from a machine file; without one, the generic machine is assumed
  bool has_gpus = true;                ///< on any rank
  MpiRoute route = MpiRoute::direct;   ///< the slowest of any rank
  Peer peer = Peer::store;             ///< the slowest link within any IPC group

  [[nodiscard]] planner::Chunking chunking(int chunks) const { return {chunks, has_gpus, route, peer}; }
};

/// What the settings or the tuner have fixed. The cost model chooses the rest.
struct Overrides {
  int chunks = 0;
  std::string stages{};            ///< the name of a decomposition
  std::optional<int> first_cut{};  ///< which of its first two stages is cut into chunks
};

struct Decision {
  planner::Decomposition forward{};
  planner::Decomposition convolution{};  ///< has no stages unless the task has multipliers
  int fixed_chunks = 0;                  ///< by the overrides or a workspace limit; 0 if the model chose

  [[nodiscard]] int most_chunks() const;
};

/// `usual` is the planner's own choice for the task, which is kept unless the model finds a faster one.
Decision decide(const planner::Task& task, const planner::Decomposition& usual, const Topology& topology,
                const Overrides& overrides);

/// The next decision to try when the workspace is over its limit, or nothing if none is left. Repeated calls
/// double the chunks as far as they go, and then do so again without narrow grids.
std::optional<Decision> with_less_workspace(Decision decision, const Topology& topology,
                                            const Overrides& overrides);

}  // namespace hyfft::model
