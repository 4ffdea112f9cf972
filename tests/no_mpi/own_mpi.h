// A program's own imitation of MPI, such as GROMACS's thread-MPI is. hyfft must neither clash with it nor
// call it.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN: the names are MPI's, and one source file of each program includes the definitions
typedef struct own_communicator {
  int rank;
}* MPI_Comm;
typedef long MPI_Fint;
MPI_Comm MPI_COMM_WORLD = NULL;
#define MPI_SUCCESS 7
#define MPI_VERSION "own"

#define FORBID(function)                           \
  int function(void) {                             \
    fputs("hyfft called " #function "\n", stderr); \
    abort();                                       \
  }
FORBID(MPI_Comm_rank)
FORBID(MPI_Comm_size)
FORBID(MPI_Comm_test_inter)
FORBID(MPI_Finalized)
FORBID(MPI_Initialized)
FORBID(MPI_Query_thread)
FORBID(MPI_Wtime)
// NOLINTEND

#ifdef __cplusplus
}
#endif
