// Choosing among decompositions and cuts by their predicted times. Every rank prices the same rank's
// schedules, so all choose alike without communicating.
#pragma once

#include <vector>

#include "framework/model/topology.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::model {

/// All that a plan chooses about where its grid lies. It means the same in every run of the same task on the
/// same machine.
struct DecompositionChoice {
  int decomposition = 0;  ///< among those of `planner::list_decompositions`
  planner::Cut cut{};
};

struct Candidate {
  DecompositionChoice choice;
  double seconds;  ///< forward or, if the task has multipliers, of its convolution
  Index workspace_bytes;
  bool needs_allowance;  ///< it has too few chunks for `workspace_bound`, or more workspace than that
};

class Estimator {
 public:
  /// `chunks` is the number that has been fixed, or 0.
  explicit Estimator(const Topology& topology, int chunks = 0)
      : topology_(topology), hardware_(topology.priced_hardware()), chunking_(topology.chunking(chunks)) {}

  /// The usual cut of the first decomposition, unless another candidate promises a clear gain.
  [[nodiscard]] Candidate choose(const planner::Task& task,
                                 const std::vector<planner::Decomposition>& decompositions) const;
  [[nodiscard]] planner::Cut choose_cut(const planner::Decomposition& decomposition) const;

  /// The IPC group that holds the most points over all stages; of several, the first.
  [[nodiscard]] int busiest_group(const planner::Decomposition& decomposition) const;
  /// The schedule that an IPC group would have if the caller's arrays were dense.
  [[nodiscard]] planner::Schedule schedule(const planner::Decomposition& decomposition, int group) const;
  /// The time of that group's schedule.
  [[nodiscard]] double seconds(const planner::Schedule& schedule, int group) const;
  /// The time of a decomposition that has been cut.
  [[nodiscard]] double seconds(const planner::Decomposition& decomposition) const;

 private:
  /// Appends the usual cut, and then those with fewer or more chunks, in powers of two. A cut that needs the
  /// workspace allowance and exceeds it is left out.
  void price_cuts(planner::Decomposition decomposition, int number, std::vector<Candidate>& candidates) const;
  [[nodiscard]] Candidate best_of(const std::vector<Candidate>& usual_first) const;

  const Topology& topology_;
  Hardware hardware_;
  planner::Chunking chunking_;
};

/// The usual decomposition or a faster one, not yet cut into chunks.
planner::Decomposition choose_decomposition(const planner::Task& task, planner::Decomposition usual,
                                            const Topology& topology);

}  // namespace hyfft::model
