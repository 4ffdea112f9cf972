// The NCCL transport: each exchange round is one group of ncclSend and ncclRecv calls. Every part is a rank
// of the NCCL communicator.
#pragma once

#include "comm/transport/transport.hpp"

namespace hyfft {

/// Collective. Throws on all ranks unless each has the library, and each part has a GPU to itself.
void require_nccl(const Communicator& communicator, const std::vector<Device>& devices);

/// Collective.
std::unique_ptr<Transport> open_nccl(const Communicator& communicator, const Parts& parts,
                                     std::vector<MessageGroup> rounds);

}  // namespace hyfft
