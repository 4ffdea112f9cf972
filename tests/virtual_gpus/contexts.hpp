// CUDA contexts, and the one that is current on each thread.
#pragma once

#include <cuda.h>

#include <set>

#include "tests/virtual_gpus/machine.hpp"

namespace virtual_gpus {

/// The object outlives the context, so a pointer to it stays valid.
struct Context {
  int ordinal;
  Gpu gpu;
  unsigned long long id;
  bool is_alive = true;
  std::set<const Context*> peers{};  ///< those whose memory this one's kernels may touch
};

/// As the driver sees it: null on a thread that has not chosen one.
Context* current_context_or_null();
/// As the runtime sees it, which opens GPU 0 on a thread that has not chosen one.
Context& current_context();

inline CUcontext handle_of(Context& context) { return reinterpret_cast<CUcontext>(&context); }

}  // namespace virtual_gpus
