// How this hyfft was built, for C and C++: with MPI. A build without MPI installs another version of this
// file.
#pragma once

#include <mpi.h>

/// Whether a context can be made from an MPI communicator.
#define HYFFT_WITH_MPI 1  // NOLINT(modernize-macro-to-enum): it is for `#if`
