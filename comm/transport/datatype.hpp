// An MPI datatype that makes one message of several packed blocks.
#pragma once

#include <mpi.h>

#include <span>

#include "comm/transport/transport.hpp"

namespace hyfft {

/// It describes the packed blocks in place, so nothing is copied. Its displacements have 64 bits.
class Datatype {
 public:
  /// Displacements count from `base`. A packed block longer than `piece_bytes` is listed in pieces.
  Datatype(std::span<const Message> packed_blocks, const void* base, Index piece_bytes);
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;
  ~Datatype() { release(); }

  [[nodiscard]] MPI_Datatype handle() const { return handle_; }

 private:
  void release() noexcept;

  MPI_Datatype handle_ = MPI_DATATYPE_NULL;
};

}  // namespace hyfft
