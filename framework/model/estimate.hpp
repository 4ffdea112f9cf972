// Choosing among decompositions and cuts by their predicted times. Every rank prices the same rank's
// schedules, so all choose alike without a word between them.
#pragma once

#include <vector>

#include "framework/model/hardware.hpp"
#include "framework/planner/chunks.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::model {

/// All that a plan chooses about where its grid lies. It means the same in any run of one task and machine.
struct DecompositionChoice {
  int decomposition = 0;  ///< among those of `planner::list_decompositions`
  planner::Cut cut{};
};

struct Candidate {
  DecompositionChoice choice;
  double seconds;  ///< forward or, if the task has multipliers, of its convolution
  Index workspace_bytes;
};

class Estimator {
 public:
  Estimator(const Hardware& hardware, const planner::Machine& machine, const planner::Chunking& chunking)
      : hardware_(hardware), machine_(machine), chunking_(chunking) {}

  /// The choice first, and then the others that were priced, the fastest first.
  [[nodiscard]] std::vector<Candidate> list_candidates(
      const planner::Task& task, const std::vector<planner::Decomposition>& decompositions) const;
  [[nodiscard]] planner::Cut choose_cut(const planner::Decomposition& decomposition) const;

  /// The first of those that hold most.
  [[nodiscard]] int busiest_rank(const planner::Decomposition& decomposition) const;
  /// A rank's, for dense arrays.
  [[nodiscard]] planner::Schedule schedule(const planner::Decomposition& decomposition, int rank) const;

 private:
  /// Appends the usual cut, and then those that a descent from it meets. One that takes more memory than both
  /// its bound and the first of all candidates is left out.
  void price_cuts(planner::Decomposition decomposition, int number, std::vector<Candidate>& candidates) const;
  [[nodiscard]] std::vector<Candidate> in_order(std::vector<Candidate> usual_first) const;

  Hardware hardware_;
  const planner::Machine& machine_;
  planner::Chunking chunking_;
};

/// The usual one, or a faster one; not cut yet. It sets the open sides, so no setting but the hardware has a
/// say.
planner::Decomposition choose_decomposition(const planner::Task& task, planner::Decomposition usual,
                                            const Hardware& hardware, const planner::Machine& machine);

}  // namespace hyfft::model
