// Builds the FFT plan for one way of sharing out a step's axes: its launch plans, and the arrays between
// them.
#pragma once

#include <optional>
#include <vector>

#include "kernels/fft/plan/factoring.hpp"
#include "kernels/fft/plan/fft_plans.hpp"

namespace hyfft::fft {

/// A `Way` lists the launches from the field towards the spectrum. Each launch transforms one group of
/// dimensions, or two groups if its passes are fused.
using Groups = std::vector<Group>;
using Way = std::vector<Groups>;

/// Where the tile lies between two launches.
struct Between {
  /// Otherwise it lies in the step's load or store if that is suitable, and else in scratch too.
  bool is_scratch = false;
  Index row_alignment = 1;  ///< in scratch, in bytes
};

/// The subarrays of the step's load and of its store. Null for a whole array.
using Subarrays = std::array<std::shared_ptr<const SubarrayGrid>, 2>;

/// Nothing if some pass cannot be done.
std::optional<FftPlan> follow(const Way& way, Between between, const Factoring& factoring,
                              const Subarrays& subarrays);

}  // namespace hyfft::fft
