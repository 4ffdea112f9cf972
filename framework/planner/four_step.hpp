// One long transform shared among parts, as two rounds of short ones with a four-step twiddle between them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

constexpr Axes four_step_axes{0b110};

/// For a grid that is a line: what keeps it from being folded, in words that follow "because".
std::optional<std::string_view> obstacle_to_four_step(const Task& task);

/// The squarest one, if the grid is a line and nothing is in the way.
std::optional<FourStepSplit> choose_four_step_split(const Task& task);

/// The field's ranges, whole columns, whole rows, and the spectrum's ranges unless it stays transposed.
std::vector<Stage> four_step_stages(const Task& task, const FourStepSplit& four_step, const Machine& machine);

}  // namespace hyfft::planner
