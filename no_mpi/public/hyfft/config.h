// How this hyfft was built, for C and C++: without MPI. One process drives all of its GPUs. The headers
// declare none of MPI's names, so a program may have an MPI, or an imitation of one, of its own.
#pragma once

/// Whether a context can be made from an MPI communicator.
#define HYFFT_WITH_MPI 0  // NOLINT(modernize-macro-to-enum): it is for `#if`
