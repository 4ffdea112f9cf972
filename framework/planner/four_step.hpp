// The four-step algorithm, which distributes one long 1-D transform: it transforms the columns of an n1 x n2
// grid, multiplies by twiddle factors, and transforms the rows.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

constexpr Axes four_step_axes{0b110};

/// For a 1-D grid, the reason why the algorithm cannot be used, if any, in words that follow "because".
std::optional<std::string_view> obstacle_to_four_step(const Task& task);

/// The split with n1 closest to n2, if the grid is 1-D and there is no obstacle.
std::optional<FourStepSplit> choose_four_step_split(const Task& task);

/// The stages hold, in order: the field's ranges, whole columns, whole rows, and the spectrum's ranges. A
/// spectrum that stays transposed needs no ranges.
std::vector<Stage> four_step_stages(const Task& task, const FourStepSplit& four_step, const Machine& machine);

}  // namespace hyfft::planner
