#include "comm/transport/datatype.hpp"

#include <algorithm>
#include <vector>

#include "comm/bootstrap/deferred_free.hpp"

namespace hyfft {
namespace {

MPI_Aint address_of(const void* pointer) {
  MPI_Aint address = 0;
  check_mpi(MPI_Get_address(pointer, &address), "describing a message");
  return address;
}

}  // namespace

Datatype::Datatype(std::span<const Message> messages, const void* base, Index piece_bytes) {
  std::vector<int> lengths;
  std::vector<MPI_Aint> places;
  const MPI_Aint origin = address_of(base);
  for (const Message& message : messages) {
    for (Index done = 0; done < message.bytes; done += piece_bytes) {
      lengths.push_back(static_cast<int>(std::min(piece_bytes, message.bytes - done)));
      places.push_back(address_of(message.data + done) - origin);
    }
  }
  check_mpi(MPI_Type_create_hindexed(static_cast<int>(lengths.size()), lengths.data(), places.data(),
                                     MPI_BYTE, &handle_),
            "describing a message");
  const int status = MPI_Type_commit(&handle_);
  if (status != MPI_SUCCESS) release();
  check_mpi(status, "describing a message");
}

void Datatype::release() noexcept {
  release_with_mpi([handle = handle_]() mutable { MPI_Type_free(&handle); });
}

}  // namespace hyfft
