// The timing method behind every figure that the benchmarks report.
#pragma once

#include <mpi.h>

#include <vector>

#include "apps/bench/baselines/harness.hpp"

namespace app {

/// Collective. Returns the seconds that one call of each work takes when it is called back to back. That is
/// the median over several batches, each timed on the host from a barrier until the slowest rank's streams
/// are idle. The batches of the works are interleaved, so that a drift in clock speed affects all alike.
std::vector<double> time_in_turns(const Harness& harness, const std::vector<Work>& works,
                                  MPI_Comm ranks = MPI_COMM_WORLD);

}  // namespace app
