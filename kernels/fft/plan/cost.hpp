// The cost model of hyfft's own FFT, which predicts a launch's time. A roofline model with round numbers gets
// within about a fifth of it, but the best designs are closer together than that. So a small neural network,
// fitted to measurements, corrects it by a bounded factor.
#pragma once

#include <array>
#include <span>

#include "kernels/fft/device/design.hpp"
#include "kernels/fft/plan/gpu_limits.hpp"

namespace hyfft::fft {

inline constexpr std::size_t feature_count = 33;

struct Estimate {
  double roofline = 0;  ///< in microseconds
  double on_links = 0;  ///< to other GPUs, which were not measured
  /// What the network sees. Each lies between 0 and about 2, whatever the size of the grid.
  std::array<double, feature_count> features{};
};

/// For a launch of one pass or of two fused passes.
Estimate estimate(std::span<const Pass> passes, const GpuLimits& gpu_limits);

/// In microseconds.
double predict(std::span<const Pass> passes, const GpuLimits& gpu_limits);

/// No design of the problem takes less.
double predict_least(const PassProblem& problem, const GpuLimits& gpu_limits);

}  // namespace hyfft::fft
