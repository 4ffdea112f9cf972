// Preloaded, it stops the rank TEST_RANK as that enters the MPI function that TEST_STOP_IN names. With
// TEST_SLOW, each barrier of a lone rank takes a fifth of a second.
#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

bool has_value(const char* variable, std::string_view value) {
  const char* text = std::getenv(variable);
  return text != nullptr && text == value;
}

void stop_if_asked(std::string_view function) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (has_value("TEST_STOP_IN", function) && has_value("TEST_RANK", std::to_string(rank)))
    std::raise(SIGSTOP);
}

}  // namespace

extern "C" {

int MPI_Barrier(MPI_Comm ranks) {
  stop_if_asked("MPI_Barrier");
  int size = 0;
  MPI_Comm_size(ranks, &size);
  if (size == 1 && std::getenv("TEST_SLOW") != nullptr) usleep(200'000);
  return PMPI_Barrier(ranks);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm ranks) {
  stop_if_asked("MPI_Allreduce");
  return PMPI_Allreduce(in, out, count, type, operation, ranks);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm ranks) {
  stop_if_asked("MPI_Bcast");
  return PMPI_Bcast(data, count, type, root, ranks);
}

int MPI_Comm_dup(MPI_Comm ranks, MPI_Comm* copy) {
  stop_if_asked("MPI_Comm_dup");
  return PMPI_Comm_dup(ranks, copy);
}

int MPI_Finalize() {
  stop_if_asked("MPI_Finalize");
  return PMPI_Finalize();
}
}
