// What there is to tune in a plan.
#pragma once

#include "framework/setup/outline.hpp"
#include "framework/tuning/coordinate_descent.hpp"

namespace hyfft::tuning {

/// Collective, and the same on all ranks. They are about what `request` leaves open, and those that usually
/// matter most come first. `estimate` is its plan as it would be without timing.
std::vector<TuningParameter> list_parameters(const detail::Request& request,
                                             const detail::PlanOutline& estimate);

/// The request with those answers. Throws for a bad one.
detail::Request with_alternatives(detail::Request request, const Choice& choice);

}  // namespace hyfft::tuning
