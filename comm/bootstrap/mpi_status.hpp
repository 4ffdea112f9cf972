// Checks whether MPI may be called, and whether a call has succeeded.
#pragma once

#include <mpi.h>

namespace hyfft {

[[nodiscard]] bool is_mpi_finalized();

/// Whether this process was forked from one that had initialised MPI. It must then not call MPI.
[[nodiscard]] bool is_mpi_inherited();
void require_uninherited_mpi();

[[nodiscard]] bool is_mpis_main_thread();
/// Whether MPI's thread level allows calls from this thread. MPI must be initialised, and not finalised.
[[nodiscard]] bool may_thread_call_mpi();

/// Throws unless this thread may call MPI now.
void require_usable_mpi();

/// Throws if an MPI call did not succeed.
void check_mpi(int status, const char* doing);

}  // namespace hyfft
