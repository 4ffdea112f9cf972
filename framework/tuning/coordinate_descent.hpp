// The search for the fastest choice. It knows nothing of plans, or of how they are timed.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace hyfft::tuning {

/// Values by name, for what differs from the estimate.
using Choice = std::map<std::string, std::string>;

/// As "chunks 4, kernels cufft".
std::string to_string(const Choice& choice);

/// Ways to choose one thing, of which a choice has at most one.
struct TuningParameter {
  std::vector<Choice> alternatives;
  /// If set, the answers are a scale with one dip, and are tried from this one outwards until it gets worse.
  std::function<std::size_t(const Choice&)> start{};
};

struct TuningResult {
  Choice choice{};
  double seconds = 0;
  double estimate_seconds = 0;
  bool is_complete = true;  ///< rather than cut short
};

/// Changes one answer at a time for as long as that gains, and `has_time`. `time` is called once for each
/// choice, the empty one first; it is infinite for one that cannot be had.
TuningResult run_coordinate_descent(const std::vector<TuningParameter>& parameters,
                                    const std::function<double(const Choice&)>& time,
                                    const std::function<bool()>& has_time);

}  // namespace hyfft::tuning
