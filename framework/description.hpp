// The text of Plan::describe.
#pragma once

#include <hyfft/plan.hpp>
#include <string>

#include "comm/route.hpp"
#include "framework/placement.hpp"
#include "framework/planner/machine.hpp"

namespace hyfft {

std::string describe_plan(const Placement& placement, const planner::Rank& rank, const RouteChoice& route,
                          const Footprint& footprint);

}  // namespace hyfft
