// The ranks and parts of one plan, which its fields share and may keep alive.
#pragma once

#include "comm/bootstrap/communicator.hpp"
#include "kernels/device/part.hpp"

namespace hyfft {

struct PlanResources {
  Communicator communicator;
  Parts parts{};
};

}  // namespace hyfft
