// The text of Plan::describe.
#pragma once

#include <hyfft/plan.hpp>
#include <string>
#include <vector>

#include "framework/planner/machine.hpp"
#include "framework/setup/ipc_group_view.hpp"
#include "framework/setup/placement.hpp"

namespace hyfft {

/// What this rank's first busy part runs. A name is empty where the rank transforms nothing.
struct KernelNames {
  std::vector<std::string> stages{};  ///< forward
  std::string convolution_stage{};
};

std::string describe_stage(const planner::Stage& stage);

std::string describe_plan(const Placement& placement, const IpcGroupView& view, const Footprint& footprint,
                          const KernelNames& kernels);

}  // namespace hyfft
