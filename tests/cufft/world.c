/* Gives the tests MPI's world, whose handle only C can name. It also shows that cufftMp.h suits C. */
#include <cufftMp.h>
#include <mpi.h>

MPI_Comm* start_world(int* rank, int* ranks) {
  static MPI_Comm world;
  MPI_Init(NULL, NULL);
  world = MPI_COMM_WORLD;
  MPI_Comm_rank(world, rank);
  MPI_Comm_size(world, ranks);
  return &world;
}

int attach_world(cufftHandle plan) {
  MPI_Comm world = MPI_COMM_WORLD;
  return cufftMpAttachComm(plan, CUFFT_COMM_MPI, &world);
}

void end_world(void) { MPI_Finalize(); }
