// The ways in which data can travel between a job's parts.
#pragma once

#include <hyfft/options.hpp>
#include <string>
#include <vector>

#include "apps/common/json.hpp"

namespace app {

struct Path {
  std::string name;  ///< the settings that choose it
  hyfft::Options options{};
  std::string obstacle{};  ///< why it cannot be tried, or would show nothing
};

/// From a context's report. The first is the one that the user's own settings choose.
std::vector<Path> list_paths(const Json& report);

}  // namespace app
