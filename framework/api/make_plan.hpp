// Making a plan is a pipeline of values: `Request`, then `PlanOutline` (setup/outline), then `PlanState`
// (setup/plan_state). The tuner runs the same pipeline for each of its trials.
#pragma once

#include <memory>
#include <utility>

#include "base/log.hpp"
#include "framework/setup/plan_state.hpp"
#include "framework/tuning/tuner.hpp"

namespace hyfft::detail {

/// Collective, within `agree` of the context's communicator. The plan has its workspace unless it is a dry
/// run.
inline std::unique_ptr<PlanState> make_plan(const Request& request) {
  PlanOutline outline = make_outline(request);
  const bool is_tuned =
      outline.settings.effort == Effort::measure && request.signature.operation != Operation::halo;
  std::unique_ptr<PlanState> plan = is_tuned ? tuning::tune(request, outline) : compile(std::move(outline));
  if (plan->settings.log == Log::info && plan->resources->communicator.rank() == 0) inform(plan->description);
  if (!request.is_dry) allocate(*plan);
  return plan;
}

}  // namespace hyfft::detail
