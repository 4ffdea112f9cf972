// The figures of hyfft bench, as JSON and as text.
#pragma once

#include <string>

#include "apps/bench/cases/case.hpp"
#include "apps/common/json.hpp"

namespace app {

Json describe_request(const BenchRequest& request, bool is_on_gpus);

/// The request, and its figures.
Json to_json(const Figures& figures, const BenchRequest& request, bool is_on_gpus);

/// The text for a single case.
std::string summarise(const Figures& figures, const BenchRequest& request, bool is_on_gpus);

/// The heading and the rows of a suite's table.
std::string table_heading(const BenchRequest& request);
std::string table_row(const Figures& figures, const BenchRequest& request);

}  // namespace app
