// Preloaded, it makes MPI_Abort end only the calling rank, so that each rank must find a fault by itself.
#include <mpi.h>

#include <cstdlib>

extern "C" int MPI_Abort(MPI_Comm /*communicator*/, int status) { std::_Exit(status); }
