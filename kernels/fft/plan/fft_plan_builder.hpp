// From one way of sharing out a step's axes to an FFT plan: its launch plans, and the arrays between them.
#pragma once

#include <optional>
#include <vector>

#include "kernels/fft/plan/fft_plans.hpp"
#include "kernels/fft/plan/pass_problem.hpp"

namespace hyfft::fft {

/// From the field towards the spectrum. Each launch plan has one group of dimensions, or a fused launch of
/// two.
using Groups = std::vector<Group>;
using Way = std::vector<Groups>;

/// Where the tile lies between two launch plans. Without scratch, that is the step's own memory if it will
/// do.
enum class Between { own_memory, scratch };

/// Nothing if some pass cannot be done.
std::optional<FftPlan> follow(const Way& way, Between between, const Factoring& factoring,
                              const std::array<SubarrayGrid, 2>& subarrays);

}  // namespace hyfft::fft
