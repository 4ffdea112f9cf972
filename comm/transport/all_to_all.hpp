// The all-to-all transport: each exchange round is one MPI_Ialltoallw.
#pragma once

#include "comm/transport/transport.hpp"

namespace hyfft {

/// Collective. `piece_bytes` is the longest run that is described to MPI in one `int`.
std::unique_ptr<Transport> open_all_to_all(const Communicator& communicator,
                                           const std::vector<MessageGroup>& rounds,
                                           Index piece_bytes = default_piece_bytes);

}  // namespace hyfft
