// The ways in which data can travel between a job's parts.
#pragma once

#include <hyfft/options.hpp>
#include <string>
#include <vector>

#include "apps/common/json.hpp"

namespace app {

struct DataPath {
  std::string name;  ///< the settings that choose it
  hyfft::Options options{};
  std::string obstacle{};  ///< why it cannot be tried, or would show nothing
};

/// Lists the paths of the job that a context's report describes. The first is that of the user's own
/// settings.
std::vector<DataPath> list_paths(const Json& report);

}  // namespace app
