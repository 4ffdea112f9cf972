// Checks the result of a single step against direct sums.
#pragma once

#include <functional>
#include <span>

#include "kernels/device/kernel.hpp"
#include "kernels/device/step.hpp"

namespace hyfft::test {

/// The box that the pieces of the shape's load, or of its store, cover together.
inline Block tile_of(const StepShape& shape, const Pieces& side) {
  const bool is_spectrum =
      shape.multipliers.empty() && (&side == &shape.store) == (shape.direction == Direction::forward);
  return is_spectrum ? shape.kept_spectrum() : shape.field();
}

/// Runs a step on operands that all lie in `memory`, which is on the host.
using Runner = std::function<void(Operands operands, std::span<std::byte> memory)>;

/// Where the pieces start: at a multiple of 16 bytes, or one element after that.
enum class Start { aligned, skewed };

/// Runs the step on random data, and compares with direct sums in long double. Nothing outside the pieces may
/// be written.
void expect_right(const StepShape& shape, Index scratch_bytes, const Runner& run,
                  Start start = Start::skewed);
/// The same for a kernel of the current part.
void expect_right(const StepShape& shape, Kernel& kernel, Start start = Start::skewed);

}  // namespace hyfft::test
