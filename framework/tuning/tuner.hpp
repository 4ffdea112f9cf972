// HYFFT_EFFORT=measure: finds the fastest plan by timing, or reads the result from a tuning file.
#pragma once

#include "framework/setup/plan_state.hpp"

namespace hyfft::tuning {

/// Collective. `estimate` is the outline for `request`; it is compiled only if there is no saved tuning to
/// use. The plan that is returned may have its workspace already.
std::unique_ptr<detail::PlanState> tune(const detail::Request& request, const detail::PlanOutline& estimate);

}  // namespace hyfft::tuning
