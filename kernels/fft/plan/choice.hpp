// Chooses the kernels of hyfft's own FFT: it searches all FFT plans and designs for the least predicted time.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "kernels/fft/plan/fft_plans.hpp"

namespace hyfft::fft {

/// The `count` best ways to design a launch plan's pass problems, by their predicted microseconds.
std::multimap<double, std::vector<Design>> rank_designs(const LaunchPlan& launch_plan,
                                                        const GpuLimits& gpu_limits, std::size_t count);

/// Returns the best FFT plan with its designs filled in, or nothing if hyfft's own kernels cannot do the
/// step.
std::optional<FftPlan> choose_fft_plan(const StepShape& shape, const GpuLimits& gpu_limits);

}  // namespace hyfft::fft
