// Preloaded, it gives MPI the fault that TEST_FAULT names, for `hyfft check` to find. It needs host parts.
#include <mpi.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

#include "comm/bootstrap/channel.hpp"

extern "C" int MPI_Isend(const void* data, int count, MPI_Datatype type, int rank, int tag,
                         MPI_Comm communicator, MPI_Request* request) {
  static const char* const variable = std::getenv("TEST_FAULT");
  static int sends = 0;
  const std::string_view fault =
      variable == nullptr || type != MPI_BYTE || tag < hyfft::Channel::first_free_tag ? "" : variable;
  auto* const bytes = static_cast<unsigned char*>(const_cast<void*>(data));
  if (fault == "lose") std::memset(bytes, 0, count);
  if (fault == "flicker" && ++sends % 7 == 0) bytes[0] ^= 8U;  // too little for any tolerance to see
  if (fault == "refuse" && rank == 0) return MPI_ERR_OTHER;
  while (fault == "hang") pause();
  return PMPI_Isend(data, count, type, rank, tag, communicator, request);
}
