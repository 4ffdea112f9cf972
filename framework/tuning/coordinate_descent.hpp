// Coordinate descent over the tuning parameters. It knows nothing of plans, or of how they are timed.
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

/// One thing that the tuner varies. A choice includes at most one of its alternatives.
struct TuningParameter {
  std::vector<Choice> alternatives;
  /// If set, the alternatives are ordered and their times have a single minimum. They are tried outwards from
  /// the index that this returns, until the time gets worse.
  std::function<std::size_t(const Choice&)> start{};
};

struct TuningResult {
  Choice choice{};
  double seconds = 0;
  double estimate_seconds = 0;
  bool is_complete = true;  ///< rather than cut short
};

/// Changes one parameter at a time, for as long as that is faster and `has_time` holds. `time` is called at
/// most once for each choice, the empty one first. It returns infinity if the choice's plan cannot be made.
TuningResult run_coordinate_descent(const std::vector<TuningParameter>& parameters,
                                    const std::function<double(const Choice&)>& time,
                                    const std::function<bool()>& has_time);

}  // namespace hyfft::tuning
