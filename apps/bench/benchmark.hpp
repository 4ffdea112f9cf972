// One case of hyfft bench: planned, checked, then timed.
#pragma once

#include <optional>
#include <string>

#include "apps/commands.hpp"

namespace app {

/// A figure that was not measured is empty. Times are of one call.
struct Figures {
  hyfft::Footprint footprint{};
  std::string description{};
  std::optional<double> plan_seconds{};
  std::optional<double> error{};
  std::optional<double> seconds{};  ///< forward, or the convolution
  std::optional<double> backward_seconds{};
  std::optional<double> baseline_seconds{};
  std::optional<double> passes{};
};

/// Collective. `request` has its operation and its launch filled in. Throws if the result is wrong.
Figures measure(const hyfft::Context& context, const std::string& layout, const BenchRequest& request);

}  // namespace app
