// Which stages of a decomposition are cut into chunks, along which axis, and into how many.
#pragma once

#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

constexpr int max_chunks = 64;

/// The same on all ranks.
struct Chunking {
  int chunks = 0;                     ///< 0: left to the plan
  bool has_gpus = true;               ///< on any rank. Chunks cost host parts next to nothing
  MpiRoute route = MpiRoute::direct;  ///< the slowest of any rank
  Peer peer = Peer::store;            ///< the slowest link within any rank
};

struct Cut {
  int first = 0;   ///< stage 0 or 1, and every other one after it
  int chunks = 1;  ///< for overlap. Memory may call for more, and a thin stage has fewer

  bool operator==(const Cut&) const = default;
};

/// By rules of thumb. It is where the cost model starts.
Cut usual_cut(const Decomposition& decomposition, const Chunking& chunking, const Machine& machine);

/// Otherwise `Cut::first` has no say: a lone stage and a convolution's turn stay whole.
bool may_cut_either(const Decomposition& decomposition);

/// The workspace of a part that chunks aim to stay within.
Index workspace_bound(const Decomposition& decomposition, const Chunking& chunking);

/// Whatever was cut before. Chunks that `chunking` sets take the place of those of `cut`, and of memory's.
void cut_into_chunks(Decomposition& decomposition, const Cut& cut, const Chunking& chunking,
                     const Machine& machine);

}  // namespace hyfft::planner
