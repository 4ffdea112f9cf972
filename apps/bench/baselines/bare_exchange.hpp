// A plan's messages without its transforms, to measure the time that the network alone needs.
#pragma once

#include <mpi.h>

#include <vector>

#include "apps/bench/baselines/harness.hpp"

namespace app {

/// What one rank sends to another.
struct Flow {
  int from;
  int to;
  hyfft::Index bytes;
};

/// Returns collective work that moves `flows` with MPI's sends and receives. `flows` lists those of all
/// `ranks`. Each is cut into at least `pieces` messages, of which a few are in flight at a time. Every
/// message has memory of its own, allocated round-robin on the harness's first `parts` parts. This call
/// itself is not collective.
Work make_bare_exchange(MPI_Comm ranks, const std::vector<Flow>& flows, int pieces, const Harness& harness,
                        int parts);

}  // namespace app
