// The tables of cases that `hyfft bench --suite` runs.
#pragma once

#include <vector>

#include "apps/common/commands.hpp"

namespace app {

/// Returns a copy of `request` for each case of its suite.
std::vector<BenchRequest> list_suite(const BenchRequest& request);

}  // namespace app
