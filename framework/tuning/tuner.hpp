// HYFFT_EFFORT=measure: finds the fastest plan by timing, or remembers it.
#pragma once

#include "framework/setup/plan_state.hpp"

namespace hyfft::tuning {

/// Collective. `estimate` is yet to be completed, which a saved tuning spares it. The plan that takes its
/// place may be that one, and may have its workspace already.
std::unique_ptr<detail::PlanState> tune(const detail::Request& request,
                                        std::unique_ptr<detail::PlanState> estimate);

}  // namespace hyfft::tuning
