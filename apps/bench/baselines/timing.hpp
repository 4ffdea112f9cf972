// How every figure is timed.
#pragma once

#include <mpi.h>

#include <vector>

#include "apps/bench/baselines/harness.hpp"

namespace app {

/// Collective. The seconds that each work takes when called back to back: the median of
/// batches, each timed on the host from a barrier until the slowest rank's streams are idle. The works take
/// turns, so that a drift in the clocks' speed meets all alike.
std::vector<double> time_in_turns(const Harness& harness, const std::vector<Work>& works,
                                  MPI_Comm ranks = MPI_COMM_WORLD);

}  // namespace app
