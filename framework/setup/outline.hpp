// The first half of making a plan: check the problem, open the parts and find their links, and decide.
#pragma once

#include <memory>

#include "framework/model/decision.hpp"
#include "framework/setup/context_state.hpp"
#include "framework/setup/ipc_group_view.hpp"
#include "framework/setup/placement.hpp"

namespace hyfft::detail {

/// What a plan is made from. Reshapes, halos and PME solves state their problems as a `Problem` too.
struct Request {
  const ContextState* context = nullptr;
  Signature signature{};
  Problem problem{};
  Options options{};
  HaloProblem halo{};            ///< only for `Operation::halo`
  bool is_dry = false;           ///< the plan will get no workspace, so nothing may be timed
  model::Overrides overrides{};  ///< the tuner's; the number of chunks comes from the options
};

/// All that is known of a plan before its kernels are compiled, which may take seconds.
struct PlanOutline {
  std::shared_ptr<PlanResources> resources;
  Settings settings;
  Problem problem;  ///< with the layouts of open sides filled in
  Placement placement;
  IpcGroupView ipc_view;
  // A halo has nothing to decide, and leaves these empty.
  model::Topology topology{};
  model::Overrides overrides{};
  model::Decision decision{};
};

/// Collective, within `agree` of the context's communicator.
PlanOutline make_outline(const Request& request);

}  // namespace hyfft::detail
