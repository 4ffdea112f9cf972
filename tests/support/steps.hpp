// Single steps for the kernels of one device, plain or drawn at random.
#pragma once

#include <vector>

#include "kernels/fft/plan/launches.hpp"
#include "tests/support/step_reference.hpp"

namespace hyfft::test {

/// All three axes, out of place. It is backward if it stores reals and loads none.
StepShape dense_shape(const Index3& size, Element load, Element store);

/// A step with random kinds, pruning, padding, four-step twiddle, multipliers, solve and pieces, narrow ones
/// too.
StepShape random_shape(int seed);

/// A kernel loads by tensor copies only if its source is aligned.
std::vector<Start> list_starts(const fft::Launches& launches);

struct PlannedStep {
  StepShape shape;
  fft::Launches launches;
};

/// Random shapes, FFT plans and designs, for so small a GPU that even little grids need fused passes that
/// reuse the slots of their rings. For each feature of the kernels there are `count` steps with a launch that
/// has it. Of the GPU, only the features count.
std::vector<PlannedStep> random_steps(int count, fft::GpuLimits gpu_limits = {});

}  // namespace hyfft::test
