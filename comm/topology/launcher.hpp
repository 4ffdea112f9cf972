// What the launcher says, in environment variables, of the ranks that it has started on this node. It can be
// read before MPI_Init.
#pragma once

#include <optional>

namespace hyfft {

struct LocalRanks {
  int count = 1;
  int mine = 0;  ///< this process's place among them
};

/// Knows Open MPI, MPICH's Hydra, Cray's PALS and Slurm. Nothing if none of them has started this process.
std::optional<LocalRanks> find_local_ranks();

}  // namespace hyfft
