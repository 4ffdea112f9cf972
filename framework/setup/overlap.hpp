// Whether two of a caller's arrays have a byte in common, even where their rows interleave.
#pragma once

#include <hyfft/types.hpp>

namespace hyfft {

struct Placed {
  const void* pointer = nullptr;
  Layout layout{};  ///< not empty, and accepted by `check_strides`
  Index batch = 1;
  Index element_bytes = 0;
};

/// The result is exact. For two views of one array, it takes a few steps whatever their size.
bool share_memory(const Placed& a, const Placed& b);

}  // namespace hyfft
