// The cost model of hyfft's own FFT. It predicts a launch's time from its instructions, memory requests and
// occupancy.
#pragma once

#include <span>

#include "kernels/fft/plan/design.hpp"

namespace hyfft::fft {

/// Returns microseconds, for a launch of one pass or of two fused passes.
double predict(std::span<const PassProblem> problems, std::span<const Design> designs,
               const GpuLimits& gpu_limits);

}  // namespace hyfft::fft
