// Messages with no transform: the time that the wire alone needs.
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

/// Collective work that moves `flows`, which are those of all `ranks`, by MPI's sends and receives. Each is
/// cut into at least `pieces` messages, of which a few are under way at a time. The pieces lie in memory of
/// their own, on the harness's first `parts` parts in turn. Making it is not collective.
Work make_bare_exchange(MPI_Comm ranks, const std::vector<Flow>& flows, int pieces, const Harness& harness,
                        int parts);

}  // namespace app
