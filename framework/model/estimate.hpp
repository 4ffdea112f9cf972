// Choosing among decompositions and cuts by their predicted times. Every rank prices the same rank's
// schedules, so all choose alike without communicating.
#pragma once

#include <vector>

#include "framework/model/hardware.hpp"
#include "framework/planner/chunks.hpp"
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
};

class Estimator {
 public:
  Estimator(const Hardware& hardware, const planner::Machine& machine, const planner::Chunking& chunking)
      : hardware_(hardware), machine_(machine), chunking_(chunking) {}

  /// The chosen candidate comes first. The others that were priced follow, from the fastest to the slowest.
  [[nodiscard]] std::vector<Candidate> list_candidates(
      const planner::Task& task, const std::vector<planner::Decomposition>& decompositions) const;
  [[nodiscard]] planner::Cut choose_cut(const planner::Decomposition& decomposition) const;

  /// The rank that holds the most points over all stages; of several, the first.
  [[nodiscard]] int busiest_rank(const planner::Decomposition& decomposition) const;
  /// The schedule that a rank would have if the caller's arrays were dense.
  [[nodiscard]] planner::Schedule schedule(const planner::Decomposition& decomposition, int rank) const;

 private:
  /// Appends the usual cut, and then the cuts that are tried while doubling or halving its chunks. A cut is
  /// left out if its workspace exceeds both `workspace_bound` and that of the first candidate.
  void price_cuts(planner::Decomposition decomposition, int number, std::vector<Candidate>& candidates) const;
  [[nodiscard]] std::vector<Candidate> in_order(std::vector<Candidate> usual_first) const;

  Hardware hardware_;
  const planner::Machine& machine_;
  planner::Chunking chunking_;
};

/// The usual decomposition or a faster one, not yet cut into chunks. It fixes the layouts of open sides, so
/// it depends on no setting but the machine file.
planner::Decomposition choose_decomposition(const planner::Task& task, planner::Decomposition usual,
                                            const Hardware& hardware, const planner::Machine& machine);

}  // namespace hyfft::model
