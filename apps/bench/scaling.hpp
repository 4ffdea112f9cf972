// The suites strong and weak: one case on 1, 2, 4 and so on of the job's parts.
#pragma once

#include "apps/bench/cases/case.hpp"

namespace app {

/// Collective. It prints the table. `request` is as the user gave it.
void run_scaling(const Team& all, const Common& common, const BenchRequest& request);

}  // namespace app
