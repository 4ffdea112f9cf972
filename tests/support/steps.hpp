// Single steps for hyfft's own kernels, and how to tell whether one was done right.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/fft/launches.hpp"

namespace hyfft::test {

/// All three axes, out of place. It is backward if it stores reals and loads none.
StepShape dense_shape(const Index3& size, Element load, Element store);

struct RoutedStep {
  StepShape shape;
  fft::Launches launches;
};

/// Any shapes, routes and designs, for so small a GPU that little grids need relays whose rings go round. For
/// each feature of the kernels there are `count` steps with a launch that has it.
std::vector<RoutedStep> random_steps(int count);

/// Does a step on operands that all lie in `memory`, of the host.
using Runner = std::function<void(Operands operands, std::span<std::byte> memory)>;

/// On random data, against direct sums in long double. Nothing outside the pieces may be written.
void expect_right(const StepShape& shape, Index scratch_bytes, const Runner& run);

}  // namespace hyfft::test
