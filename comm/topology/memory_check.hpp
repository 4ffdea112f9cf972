// Checks that what all ranks are about to allocate fits into the memory that they share: a node's, a control
// group's or a GPU's. On the host, allocations that are too large in sum would succeed, and Linux would kill
// a process later.
#pragma once

#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "kernels/device/part.hpp"

namespace hyfft {

struct MemoryRequest {
  const Part* part;
  Memory memory;
  Index bytes;
};

/// Collective, within `agree`. Throws unless all ranks' requests fit into what is free now.
void require_room_for_all(const Communicator& communicator, const std::vector<MemoryRequest>& requests);

/// Collective, within `agree`. Throws unless all ranks' arrays on host parts would fit on idle nodes.
void require_capacity_for_all(const Communicator& communicator, const std::vector<MemoryRequest>& requests);

}  // namespace hyfft
