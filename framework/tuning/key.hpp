// Builds the key of a tuning file: a text for everything that a plan's timings depend on.
#pragma once

#include "framework/setup/outline.hpp"
#include "framework/tuning/tuning_file.hpp"

namespace hyfft::tuning {

/// Collective, and the same on all ranks. `estimate` is the plan for `request` as it would be without timing.
Key make_key(const detail::Request& request, const detail::PlanOutline& estimate);

}  // namespace hyfft::tuning
