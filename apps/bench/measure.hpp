// Runs the case that a request describes, and returns its figures.
#pragma once

#include "apps/bench/cases/case.hpp"

namespace app {

/// Collective. Throws if the request asks for what the team does not have.
BenchRequest with_defaults(BenchRequest request, const Team& team);

/// Collective. `request` has its defaults filled in. Throws a `WrongResult` if a check fails.
Figures measure(const Team& team, const BenchRequest& request, RunMode run_mode = RunMode::time);

}  // namespace app
