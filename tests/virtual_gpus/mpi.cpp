// Makes any MPI pose as a CUDA-aware one, in its sends and receives. Its other calls fault on a GPU's memory.
// Like a real MPI, it knows nothing of streams.
#include <mpi.h>

#include "tests/virtual_gpus/memory.hpp"
#include "tests/virtual_gpus/rules.hpp"

using namespace virtual_gpus;

namespace {

void* checked_for_mpi(const void* buffer) {
  if (!is_device_address(buffer)) return host_address_of(buffer);
  driver_call([&] {
    const Allocation* allocation = find_allocation(buffer);
    enforce(machine().mpi_takes != MpiTakes::no_gpu, "an MPI that is not CUDA-aware is given a GPU's memory");
    enforce(allocation != nullptr && allocation->kind == MemoryKind::device,
            "MPI is given GPU memory that is not from this process's cudaMalloc");
    enforce(allocation->context == current_context_or_null(),
            "MPI is given memory of GPU {}, which is not current", allocation->context->ordinal);
    static const Gpu first = allocation->gpu;
    enforce(allocation->gpu == first || machine().mpi_takes == MpiTakes::all_gpus,
            "an MPI that takes one GPU in a process is given a second");
  });
  return host_address_of(buffer);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names of Open MPI's query and of MPICH's
extern "C" int MPIX_Query_cuda_support() { return machine().mpi_takes == MpiTakes::no_gpu ? 0 : 1; }

extern "C" int MPIX_GPU_query_support(int /*kind*/, int* is_supported) {
  *is_supported = MPIX_Query_cuda_support();
  return MPI_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)

int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm communicator,
              MPI_Request* request) {
  return PMPI_Isend(checked_for_mpi(buffer), count, type, rank, tag, communicator, request);
}

int MPI_Irecv(void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm communicator,
              MPI_Request* request) {
  return PMPI_Irecv(checked_for_mpi(buffer), count, type, rank, tag, communicator, request);
}
