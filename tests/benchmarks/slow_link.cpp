#include "tests/benchmarks/slow_link.hpp"

#include <mpi.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "comm/bootstrap/channel.hpp"

namespace slow_link {
namespace {

struct Flight {
  double* link_free_at;
  int bytes;
  MPI_Request real = MPI_REQUEST_NULL;
  MPI_Request shown = MPI_REQUEST_NULL;  // the request that the caller sees
  std::optional<double> arrives_at{};
};

double rate = std::numeric_limits<double>::infinity();
double out_free_at = 0;
double in_free_at = 0;
std::int64_t sent = 0;
std::vector<Flight> flights;

int bytes_in(int count, MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  return count * size;
}

/// Gives the caller a generalised request, and returns the place for the real one.
MPI_Request* add_flight(double& link_free_at, int bytes, MPI_Request* shown) {
  MPI_Grequest_start([](void* /*state*/, MPI_Status* status) { return status->MPI_ERROR = MPI_SUCCESS; },
                     [](void* /*state*/) { return MPI_SUCCESS; },
                     [](void* /*state*/, int /*is_complete*/) { return MPI_SUCCESS; }, nullptr, shown);
  flights.push_back({.link_free_at = &link_free_at, .bytes = bytes, .shown = *shown});
  return &flights.back().real;
}

void advance() {
  for (Flight& flight : flights) {
    int is_through = 0;
    if (!flight.arrives_at) PMPI_Test(&flight.real, &is_through, MPI_STATUS_IGNORE);
    if (is_through == 0) continue;
    *flight.link_free_at =
        std::max(*flight.link_free_at, MPI_Wtime()) + (rate == 0 ? 0 : flight.bytes / rate);
    flight.arrives_at = *flight.link_free_at;
  }
  const double now = MPI_Wtime();
  std::erase_if(flights, [&](const Flight& flight) {
    return flight.arrives_at && *flight.arrives_at <= now &&
           MPI_Grequest_complete(flight.shown) == MPI_SUCCESS;
  });
}

// The bare exchange uses MPI_COMM_WORLD itself, where any tag is data.
bool is_control(MPI_Comm communicator, int tag) {
  return communicator != MPI_COMM_WORLD && tag < hyfft::Channel::first_free_tag;
}

int peer(int rank) { return rate == 0 ? MPI_PROC_NULL : rank; }

}  // namespace

void set_rate(double bytes_per_second) { rate = bytes_per_second; }
std::int64_t bytes_sent() { return sent; }

}  // namespace slow_link

extern "C" {

int MPI_Isend(const void* data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm communicator,
              MPI_Request* request) {
  if (slow_link::is_control(communicator, tag))
    return PMPI_Isend(data, count, type, rank, tag, communicator, request);
  slow_link::sent += slow_link::bytes_in(count, type);
  return PMPI_Isend(data, count, type, slow_link::peer(rank), tag, communicator,
                    slow_link::add_flight(slow_link::out_free_at, slow_link::bytes_in(count, type), request));
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm communicator,
              MPI_Request* request) {
  if (slow_link::is_control(communicator, tag))
    return PMPI_Irecv(data, count, type, rank, tag, communicator, request);
  return PMPI_Irecv(data, count, type, slow_link::peer(rank), tag, communicator,
                    slow_link::add_flight(slow_link::in_free_at, slow_link::bytes_in(count, type), request));
}

int MPI_Testsome(int count, MPI_Request* requests, int* finished, int* indices, MPI_Status* statuses) {
  slow_link::advance();
  return PMPI_Testsome(count, requests, finished, indices, statuses);
}
}
