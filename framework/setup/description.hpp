// The text of Plan::describe.
#pragma once

#include <string>

#include "framework/setup/plan_state.hpp"

namespace hyfft {

std::string describe_stage(const planner::Stage& stage);

/// The kernels that it names are those of this rank's first busy part.
std::string describe_plan(const detail::PlanState& plan);

}  // namespace hyfft
