// Builds the FFT plan for one way of sharing out a step's axes: its launch plans, and the arrays between
// them.
#pragma once

#include <optional>
#include <vector>

#include "kernels/fft/plan/fft_plans.hpp"
#include "kernels/fft/plan/pass_problem.hpp"

namespace hyfft::fft {

/// A `Way` lists the launches from the field towards the spectrum. Each launch transforms one group of
/// dimensions, or two groups if its passes are fused.
using Groups = std::vector<Group>;
using Way = std::vector<Groups>;

/// Where the tile lies between two launches. `own_memory` is the step's load or store if that is suitable,
/// and else scratch.
enum class Between { own_memory, scratch };

/// Nothing if some pass cannot be done.
std::optional<FftPlan> follow(const Way& way, Between between, const Factoring& factoring,
                              const std::array<SubarrayGrid, 2>& subarrays);

}  // namespace hyfft::fft
