// Lets a process that is ending get its other threads out of MPI.
#pragma once

#include <atomic>

namespace hyfft {

/// Once it is set, every wait for another rank throws.
inline std::atomic<bool> is_process_ending = false;

}  // namespace hyfft
