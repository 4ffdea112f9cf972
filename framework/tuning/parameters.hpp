// The tuning parameters of a plan, and how a choice of their values changes its request.
#pragma once

#include "framework/setup/outline.hpp"
#include "framework/tuning/coordinate_descent.hpp"

namespace hyfft::tuning {

/// Collective, and the same on all ranks. Lists what `request` leaves open, beginning with the parameters
/// that usually matter most. `estimate` is its plan as it would be without timing.
std::vector<TuningParameter> list_parameters(const detail::Request& request,
                                             const detail::PlanOutline& estimate);

/// The request with the values of `choice`. Throws for a bad name or value.
detail::Request with_alternatives(detail::Request request, const Choice& choice);

}  // namespace hyfft::tuning
