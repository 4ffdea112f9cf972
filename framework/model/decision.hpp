// Decides a plan's decomposition and chunks. Planning, prediction and the tuner all go through `decide`. It
// is a pure function, so ranks that give it the same arguments reach the same decision without communicating.
#pragma once

#include <optional>
#include <string>

#include "framework/model/topology.hpp"

namespace hyfft::model {

/// What the settings or the tuner have fixed. The cost model chooses the rest.
struct Overrides {
  int chunks = 0;
  std::string stages{};            ///< the name of a decomposition
  std::optional<int> first_cut{};  ///< which of its first two stages is cut into chunks
};

struct Decision {
  planner::Decomposition forward{};
  planner::Decomposition convolution{};  ///< has no stages unless the task has multipliers
  int fixed_chunks = 0;                  ///< by the overrides or a workspace limit; 0 if the model chose

  [[nodiscard]] int most_chunks() const;
  /// The decomposition whose time counts: the convolution if there is one.
  [[nodiscard]] const planner::Decomposition& timed() const {
    return convolution.stages.empty() ? forward : convolution;
  }
};

/// `usual` is the planner's own choice for the task, which is kept unless the model finds a faster one.
Decision decide(const planner::Task& task, const planner::Decomposition& usual, const Topology& topology,
                const Overrides& overrides);

/// The next decision to try when the workspace is over its limit, or nothing if none is left. Repeated calls
/// double the chunks as far as they go, and then do so again without narrow grids.
std::optional<Decision> with_less_workspace(Decision decision, const Topology& topology,
                                            const Overrides& overrides);

}  // namespace hyfft::model
