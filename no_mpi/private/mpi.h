// MPI for a job of one rank, against which hyfft's own sources are compiled when HYFFT_WITH_MPI is off. It
// has only what they use, and users never see it.
//
// The functions are inline, and in a namespace of hyfft's, so they cannot clash with those of a caller's MPI.
// They keep no state, since the library and the program each have a copy of them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <hyfft/types.hpp>

namespace hyfft::no_mpi {

/// `foreign` is a communicator of a real MPI. So is any value that is not listed here.
enum class MPI_Comm { null, world, foreign };
enum class MPI_Request { null };
enum MPI_Datatype { MPI_DATATYPE_NULL, MPI_BYTE, MPI_CHAR, MPI_INT, MPI_INT64_T, MPI_DOUBLE };
enum MPI_Op { MPI_MAX, MPI_MIN, MPI_SUM };
enum MPI_Errhandler { MPI_ERRORS_RETURN };
enum InPlaceBuffer { MPI_IN_PLACE };
using MPI_Aint = std::ptrdiff_t;
using MPI_Fint = int;

struct MPI_Status {
  int MPI_SOURCE;
  int MPI_TAG;
};

inline constexpr int MPI_VERSION = 0;  // by which other code can tell that there is no MPI
inline constexpr int MPI_SUCCESS = 0;
inline constexpr int MPI_ANY_SOURCE = -1;
inline constexpr int MPI_ANY_TAG = -1;
inline constexpr int MPI_PROC_NULL = -2;
inline constexpr int MPI_UNDEFINED = -3;
inline constexpr int MPI_TAG_UB = 0;
inline constexpr int MPI_THREAD_SINGLE = 0;
inline constexpr int MPI_THREAD_FUNNELED = 1;
inline constexpr int MPI_THREAD_SERIALIZED = 2;
inline constexpr int MPI_MAX_ERROR_STRING = 8;
inline constexpr int MPI_MAX_LIBRARY_VERSION_STRING = 8;
inline constexpr MPI_Comm MPI_COMM_NULL = MPI_Comm::null;
inline constexpr MPI_Comm MPI_COMM_WORLD = MPI_Comm::world;
inline constexpr MPI_Request MPI_REQUEST_NULL = MPI_Request::null;
inline constexpr MPI_Status* MPI_STATUS_IGNORE = nullptr;
inline constexpr MPI_Status* MPI_STATUSES_IGNORE = nullptr;

template <class T>
int succeed_with(T* result, T value) {
  *result = value;
  return MPI_SUCCESS;
}

inline int fail_without_mpi() {
  throw Error(
      "this hyfft was built without MPI; make the context with no communicator, or build hyfft with "
      "-DHYFFT_WITH_MPI=ON");
}

// ---- The environment is always running, and any thread may use it.

inline int MPI_Init_thread(int*, char***, int, int* level) {
  return succeed_with(level, MPI_THREAD_SERIALIZED);
}
inline int MPI_Query_thread(int* level) { return succeed_with(level, MPI_THREAD_SERIALIZED); }
inline int MPI_Is_thread_main(int* is_main) { return succeed_with(is_main, 1); }
inline int MPI_Initialized(int* is_initialized) { return succeed_with(is_initialized, 1); }
inline int MPI_Finalized(int* is_finalized) { return succeed_with(is_finalized, 0); }
inline int MPI_Finalize() { return MPI_SUCCESS; }
inline int MPI_Abort(MPI_Comm, int status) { std::_Exit(status); }

inline int MPI_Get_library_version(char* text, int* length) {
  return succeed_with(length, std::snprintf(text, MPI_MAX_LIBRARY_VERSION_STRING, "none"));
}

inline double MPI_Wtime() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// ---- Every communicator is the world. A caller's is refused, or each of its ranks would work alone.

inline int if_world(MPI_Comm communicator, int* result, int value) {
  return communicator == MPI_COMM_WORLD ? succeed_with(result, value) : fail_without_mpi();
}

inline int MPI_Comm_rank(MPI_Comm communicator, int* rank) { return if_world(communicator, rank, 0); }
inline int MPI_Comm_size(MPI_Comm communicator, int* size) { return if_world(communicator, size, 1); }
inline int MPI_Comm_test_inter(MPI_Comm communicator, int* flag) { return if_world(communicator, flag, 0); }
inline int MPI_Comm_dup(MPI_Comm communicator, MPI_Comm* copy) { return succeed_with(copy, communicator); }
inline int MPI_Comm_free(MPI_Comm* communicator) { return succeed_with(communicator, MPI_COMM_NULL); }
inline MPI_Comm MPI_Comm_f2c(MPI_Fint) { return MPI_Comm::foreign; }

inline int MPI_Comm_split(MPI_Comm communicator, int colour, int, MPI_Comm* group) {
  return succeed_with(group, colour == MPI_UNDEFINED ? MPI_COMM_NULL : communicator);
}

// ---- A collective in place has nothing to do, and is complete at once.

inline int MPI_Barrier(MPI_Comm) { return MPI_SUCCESS; }
inline int MPI_Bcast(void*, int, MPI_Datatype, int, MPI_Comm) { return MPI_SUCCESS; }
inline int MPI_Allreduce(InPlaceBuffer, ...) { return MPI_SUCCESS; }
inline int MPI_Allgather(InPlaceBuffer, ...) { return MPI_SUCCESS; }
inline int MPI_Allgatherv(InPlaceBuffer, ...) { return MPI_SUCCESS; }
inline int MPI_Ibarrier(MPI_Comm, MPI_Request* request) { return succeed_with(request, MPI_REQUEST_NULL); }
inline int MPI_Test(MPI_Request*, int* is_done, MPI_Status*) { return succeed_with(is_done, 1); }

// ---- These are reached only if there is a second rank.

inline int MPI_Cancel(...) { return fail_without_mpi(); }
inline int MPI_Comm_get_attr(...) { return fail_without_mpi(); }
inline int MPI_Comm_idup(...) { return fail_without_mpi(); }
inline int MPI_Comm_set_errhandler(...) { return fail_without_mpi(); }
inline int MPI_Error_string(...) { return fail_without_mpi(); }
inline int MPI_Get_address(...) { return fail_without_mpi(); }
inline int MPI_Get_count(...) { return fail_without_mpi(); }
inline int MPI_Iallreduce(...) { return fail_without_mpi(); }
inline int MPI_Ialltoallw(...) { return fail_without_mpi(); }
inline int MPI_Iprobe(...) { return fail_without_mpi(); }
inline int MPI_Irecv(...) { return fail_without_mpi(); }
inline int MPI_Isend(...) { return fail_without_mpi(); }
inline int MPI_Recv(...) { return fail_without_mpi(); }
inline int MPI_Request_free(...) { return fail_without_mpi(); }
inline int MPI_Send(...) { return fail_without_mpi(); }
inline int MPI_Testall(...) { return fail_without_mpi(); }
inline int MPI_Testsome(...) { return fail_without_mpi(); }
inline int MPI_Type_commit(...) { return fail_without_mpi(); }
inline int MPI_Type_create_hindexed(...) { return fail_without_mpi(); }
inline int MPI_Type_free(...) { return fail_without_mpi(); }

}  // namespace hyfft::no_mpi

using namespace hyfft::no_mpi;
