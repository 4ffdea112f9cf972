// Predicts how long a launch takes.
#pragma once

#include <span>

#include "kernels/fft/plan/design.hpp"

namespace hyfft::fft {

/// In microseconds. It has one pass, or a fused launch of two.
double predict(std::span<const PassProblem> problems, std::span<const Design> designs,
               const GpuLimits& gpu_limits);

}  // namespace hyfft::fft
