// CUDA contexts, which here last as long as the process, and the one that is current on each
// thread.
#pragma once

#include <cuda.h>

#include <set>

#include "tests/virtual_gpus/machine.hpp"

namespace virtual_gpus {

struct Context {
  int ordinal;
  Gpu gpu;
  std::set<const Context*> peers{};  ///< those whose memory this one's kernels may touch
};

/// As the driver sees it: null on a thread that has not chosen one.
Context* current_context_or_null();
/// As the runtime sees it, which opens GPU 0 on a thread that has not chosen one.
Context& current_context();

inline CUcontext handle_of(Context& context) { return reinterpret_cast<CUcontext>(&context); }

}  // namespace virtual_gpus
