// The stand-ins for the allocator, the system and MPI.
#include <hwloc.h>
#include <mpi.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <new>

#include "tests/faults/injector.hpp"

using namespace hyfft::faults;
using enum Resource;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
WRAP(aligned_alloc, system, nullptr, takes(memory));
WRAP(memfd_create, system, -1, plain);
WRAP(ftruncate, system, -1, plain);
WRAP(stat, system, -1, plain);
WRAP(fstat, system, -1, plain);
WRAP(mmap, system, MAP_FAILED, takes(memory));
WRAP(munmap, system, -1, frees(memory));
WRAP(hwloc_topology_init, system, -1, plain);
WRAP(hwloc_topology_load, system, -1, plain);
WRAP(hwloc_bitmap_alloc, system, nullptr, plain);
WRAP(hwloc_get_cpubind, system, -1, plain);

// Those that only say what state MPI is in, or what an error means, are left alone.
WRAP(MPI_Comm_idup, mpi, MPI_ERR_OTHER, takes(communicators));
WRAP(MPI_Comm_free, mpi, MPI_ERR_OTHER, frees(communicators));
WRAP(MPI_Comm_set_errhandler, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Comm_rank, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Comm_size, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Comm_get_attr, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Get_address, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Type_create_hindexed, mpi, MPI_ERR_OTHER, takes(datatypes));
WRAP(MPI_Type_commit, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Type_free, mpi, MPI_ERR_OTHER, frees(datatypes));
WRAP(MPI_Isend, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Irecv, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Recv, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Iallreduce, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Ialltoallw, mpi, MPI_ERR_OTHER, plain);
WRAP(MPI_Iprobe, mpi, MPI_ERR_OTHER, polls);
WRAP(MPI_Test, mpi, MPI_ERR_OTHER, polls);
WRAP(MPI_Testall, mpi, MPI_ERR_OTHER, polls);
WRAP(MPI_Testsome, mpi, MPI_ERR_OTHER, polls);
WRAP(MPI_Cancel, mpi, MPI_ERR_OTHER, undoes);
WRAP(MPI_Request_free, mpi, MPI_ERR_OTHER, undoes);

// It cannot fail, and is given null for what was never had.
extern "C" void __real_free(void* pointer);
extern "C" void __wrap_free(void* pointer) {
  if (pointer == nullptr) return;
  const Interception interception({"free", Kind::system, forgets(memory)});
  __real_free(pointer);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  const Interception interception({"operator new", Kind::allocation, takes(heap)});
  return interception.fails() ? nullptr : std::malloc(bytes);
}

void* operator new(std::size_t bytes) {
  void* pointer = operator new(bytes, std::nothrow);
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

void operator delete(void* pointer) noexcept {
  if (pointer == nullptr) return;
  const Interception interception({"operator delete", Kind::allocation, forgets(heap)});
  std::free(pointer);
}

void operator delete(void* pointer, std::size_t /*bytes*/) noexcept { operator delete(pointer); }
