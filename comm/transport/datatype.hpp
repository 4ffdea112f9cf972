// An MPI datatype that lists all that an all-to-all has for one rank.
#pragma once

#include <mpi.h>

#include <span>

#include "comm/transport/transport.hpp"

namespace hyfft {

/// It describes the messages in place, so nothing is copied. Its displacements have 64 bits.
class Datatype {
 public:
  /// Displacements count from `base`. A message longer than `piece_bytes` is listed in pieces.
  Datatype(std::span<const Message> messages, const void* base, Index piece_bytes);
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;
  ~Datatype() { release(); }

  [[nodiscard]] MPI_Datatype handle() const { return handle_; }

 private:
  void release() noexcept;

  MPI_Datatype handle_ = MPI_DATATYPE_NULL;
};

}  // namespace hyfft
