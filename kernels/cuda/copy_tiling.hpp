// How the copy kernels cut a box among their threads. There is no CUDA in it, so it is tested on the host.
#pragma once

#include <array>
#include <vector>

#include "kernels/device/shape.hpp"

namespace hyfft::cuda {

/// A piece of a box that the kernels can index in three loops of 32 bits.
struct Brick {
  std::size_t box = 0;  ///< which box of the copy it comes from
  Index load_offset = 0;
  Index store_offset = 0;
  /// The last is the fastest in the store. If another is faster in the load, it is the middle one.
  std::array<Loop, 3> loops{};
  bool transposes = false;
};

/// Keeps the flat index of a word, and the number of blocks in a launch, below 2^31.
constexpr Index max_brick_elements = Index{1} << 28;

std::vector<Brick> cut_into_bricks(const std::vector<Nest>& boxes, Index max_elements = max_brick_elements);

}  // namespace hyfft::cuda
