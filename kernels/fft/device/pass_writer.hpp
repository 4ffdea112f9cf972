// Writes the code of one pass: its phases in order, with the waits between them.
#pragma once

#include <functional>

#include "kernels/fft/device/ends.hpp"

namespace hyfft::fft {

/// The shared memory of one block.
Index count_shared_bytes(const Pass& pass);

struct PassContext {
  ptx::Integer thread;
  ptx::Integer block;      ///< among those of the pass
  Index blocks_ahead = 0;  ///< how many the GPU works on at once, and so how far ahead to prefetch
  Places places;
  /// Called after the block's first barrier, by which all of its threads have loaded their points.
  std::function<void()> after_loading = [] {};
};

void write_pass(const Pass& pass, const PassContext& context, ptx::Tables& tables);

}  // namespace hyfft::fft
