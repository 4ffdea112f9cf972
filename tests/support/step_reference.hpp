// How to tell whether a single step was done right.
#pragma once

#include <functional>
#include <span>

#include "kernels/device/kernel.hpp"
#include "kernels/device/step.hpp"

namespace hyfft::test {

/// What the pieces of the shape's load, or of its store, cover.
Block tile_of(const StepShape& shape, const Pieces& side);

/// Does a step on operands that all lie in `memory`, of the host.
using Runner = std::function<void(Operands operands, std::span<std::byte> memory)>;

/// On random data, against direct sums in long double. Nothing outside the pieces may be written.
void expect_right(const StepShape& shape, Index scratch_bytes, const Runner& run);
/// The same for a kernel of the current part.
void expect_right(const StepShape& shape, Kernel& kernel);

}  // namespace hyfft::test
