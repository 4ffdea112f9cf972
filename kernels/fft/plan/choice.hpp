// Among FFT plans and designs, picks those that are predicted to be fastest.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "kernels/fft/plan/fft_plans.hpp"

namespace hyfft::fft {

/// The `count` best ways to design a launch plan's pass problems, by their predicted microseconds.
std::multimap<double, std::vector<Design>> rank_designs(const LaunchPlan& launch_plan,
                                                        const GpuLimits& gpu_limits, std::size_t count);

/// With its designs. Nothing if hyfft's own kernels cannot do the step.
std::optional<FftPlan> choose_fft_plan(const StepShape& shape, const GpuLimits& gpu_limits);

}  // namespace hyfft::fft
