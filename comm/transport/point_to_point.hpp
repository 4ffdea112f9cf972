// The point-to-point transport: each message group is one message, which is a non-blocking MPI send or
// receive.
#pragma once

#include "comm/transport/transport.hpp"

namespace hyfft {

/// Not collective. A message longer than `piece_bytes` is sent in several pieces.
std::unique_ptr<Transport> open_point_to_point(const Communicator& communicator, const Parts& parts,
                                               std::vector<MessageGroup> groups,
                                               Index piece_bytes = default_piece_bytes);

}  // namespace hyfft
