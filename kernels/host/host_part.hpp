// Parts on the host's cores and memory.
#pragma once

#include <optional>

#include "kernels/device/part.hpp"

namespace hyfft {

/// Parts whose queues can wait for each other. Their kernels run one at a time, each on all of the rank's
/// threads.
Parts open_host_parts(int count);

/// For tests. Parts opened from now on run their queues in a random legal order and, like GPUs, have a launch
/// thread each. A call with no seed switches that off.
void shuffle_host_queues(std::optional<unsigned> seed);

/// For tests. While it is set, a call with streams returns with its work still queued, as one on a GPU does.
/// A call with no streams then runs that work. Every rank of the plan has to make one before it blocks.
inline bool leaves_host_calls_queued = false;

}  // namespace hyfft
