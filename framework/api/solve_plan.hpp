// What a `PmeSolver` and a `Pme` have in common: the plan, its cell, and the ways to the energy and virial.
#pragma once

#include <hyfft/pme_solver.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "framework/setup/plan_state.hpp"

namespace hyfft::detail {

/// Its callers hold the plan's lock.
class SolvePlan {
 public:
  /// Collective, within `agree` of the context's communicator.
  explicit SolvePlan(const Request& request);

  [[nodiscard]] PlanState& plan() const { return *plan_; }

  /// Throws if there is none yet.
  [[nodiscard]] const Ewald& ewald() const;
  void set_ewald(const Ewald& ewald, const Pointers* streams);

  /// Collective. The call has shares of the sums, or else they are not computed.
  void run(const engine::Call& call, bool has_shares);
  /// Collective. The first computes the sums and waits, and the second then adds up those of all ranks.
  void run_for_sums(engine::Call call);
  [[nodiscard]] PmeSums gather_sums();

 private:
  /// What a part needs for its share of the sums.
  struct Share {
    std::unique_ptr<Allocation> pinned;  ///< receives it in `run_for_sums`, if the part holds modes
    std::unique_ptr<Queue> queue;        ///< otherwise this and the kernel store zeros
    std::unique_ptr<Kernel> zeros;
  };

  /// A rank's part of the sums, with what it was computed from.
  struct RankSums {
    PmeSums sums;
    Ewald ewald;
  };

  void clear_idle_shares(const engine::Call& call);

  std::unique_ptr<PlanState> plan_;
  std::optional<Ewald> ewald_;
  std::vector<Share> shares_;
  std::vector<void*> pinned_shares_;
  std::unique_ptr<RankSums[]> sums_by_rank_;
  Operands cleared_{.stores = {Address{}}};
};

}  // namespace hyfft::detail
