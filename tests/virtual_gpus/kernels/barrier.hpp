// The barrier between ranks. The GPU's kernel spins, so a task that polls takes its place, with the same
// logic.
#pragma once

#include "tests/virtual_gpus/launches.hpp"

namespace virtual_gpus {

Work bind_barrier(dim3 blocks, dim3 threads, void** arguments);

}  // namespace virtual_gpus
