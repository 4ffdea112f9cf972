#include "comm/bootstrap/mpi_status.hpp"

#include <pthread.h>

#include <array>
#include <atomic>

#include "base/fail.hpp"

namespace hyfft {
namespace {

thread_local int had_mpi_at_fork = 0;
std::atomic<bool> inherits_mpi = false;

[[gnu::constructor]] void note_mpi_in_children() {
  pthread_atfork([] { MPI_Initialized(&had_mpi_at_fork); }, nullptr,
                 [] { inherits_mpi = had_mpi_at_fork != 0; });
}

}  // namespace

bool is_mpi_inherited() { return inherits_mpi; }

void require_uninherited_mpi() {
  if (is_mpi_inherited()) {
    fail(
        "this process was forked after MPI was initialised, so it cannot use MPI or a plan of several ranks; "
        "leave those to the parent, and make the child's Context with no communicator");
  }
}

bool is_mpi_finalized() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

bool is_mpis_main_thread() {
  int is_main = 0;
  MPI_Is_thread_main(&is_main);
  return is_main != 0;
}

bool may_thread_call_mpi() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return is_mpis_main_thread() || level >= MPI_THREAD_SERIALIZED;
}

void require_usable_mpi() {
  require_uninherited_mpi();
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (initialized == 0)
    fail("MPI is not initialised; call MPI_Init first, or make the Context with no communicator");
  if (is_mpi_finalized()) fail("MPI is already finalised; work across ranks must end before MPI_Finalize");
  if (!may_thread_call_mpi()) {
    fail(
        "this thread may not call MPI; call hyfft from the thread that initialised MPI, or ask "
        "MPI_Init_thread for MPI_THREAD_SERIALIZED or more");
  }
}

void check_mpi(int status, const char* doing) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail("MPI failed while {}: {}", doing, text.data());
}

}  // namespace hyfft
