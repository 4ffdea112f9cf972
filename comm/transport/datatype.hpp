// Several stretches of memory as one message.
#pragma once

#include <mpi.h>

#include <span>

#include "comm/transport/transport.hpp"

namespace hyfft {

/// Lists packed blocks where they lie. They need no packing, and its displacements have 64 bits.
class Datatype {
 public:
  /// Relative to `base`. Longer packed blocks are listed in pieces.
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
