// Cuts every second stage of a decomposition into chunks, and chooses the axis and the number of chunks. One
// chunk can then be transformed while others are exchanged, and only a few need packed blocks at a time.
#pragma once

#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

constexpr int max_chunks = 64;

/// The settings and hardware that the cut depends on. They must be the same on all ranks.
struct Chunking {
  int chunks = 0;                     ///< 0 lets the plan choose
  bool has_gpus = true;               ///< on any rank; on the host, chunks cost almost nothing
  MpiRoute route = MpiRoute::direct;  ///< the slowest of any rank
  Peer peer = Peer::store;            ///< the slowest link within any rank
  /// The bytes of workspace that a part may take where that is faster, even beyond `workspace_bound`.
  Index workspace_allowance = 0;
};

struct Cut {
  int first = 0;             ///< the first stage that is cut, 0 or 1; every second one follows
  int chunks = 1;            ///< for overlap; a thin stage has fewer
  bool saves_memory = true;  ///< whether chunks are added to stay within `workspace_bound`

  bool operator==(const Cut&) const = default;
};

/// Chooses a cut by rules of thumb. The cost model starts from it.
Cut usual_cut(const Decomposition& decomposition, const Chunking& chunking, const Machine& machine);

/// Whether `Cut::first` may be either 0 or 1. If not it is ignored, since the only stage of a decomposition,
/// and the convolution stage, are never cut.
bool may_cut_either(const Decomposition& decomposition);

/// The bytes of workspace for each part that a cut which saves memory aims to stay within.
Index workspace_bound(const Decomposition& decomposition, const Chunking& chunking);

/// Applies `cut`, replacing any earlier one. If `chunking.chunks` is set, it overrides both `cut.chunks` and
/// the number that memory calls for.
void cut_into_chunks(Decomposition& decomposition, const Cut& cut, const Chunking& chunking,
                     const Machine& machine);

}  // namespace hyfft::planner
