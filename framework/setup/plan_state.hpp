// The second half of making a plan (schedule, compile and allocate), and the state behind a Plan, a Reshape,
// a Halo, a PmeSolver or a Pme.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "base/fork.hpp"
#include "framework/engine/engine.hpp"
#include "framework/setup/argument_checker.hpp"
#include "framework/setup/outline.hpp"

namespace hyfft::detail {

struct PlanState : PlanOutline {
  std::unique_ptr<engine::Engine> engine;
  Footprint footprint;
  std::string description{};
  ArgumentChecker arguments{placement, resources->parts};
  bool has_workspace = false;
  std::atomic_flag is_busy{};
};

/// Collective, within `agree` of the context's communicator. Writes the schedules and compiles their kernels.
/// If the workspace is over the problem's limit, it revises the decision and tries again.
std::unique_ptr<PlanState> compile(PlanOutline outline);

/// Collective, within that `agree` too. Gives the plan its workspace, unless it has it already.
void allocate(PlanState& plan);

/// A plan's schedules are numbered forward, backward and then any convolution. A PME solver has two instead:
/// the solve without the energy and virial, and with them.
constexpr int convolution_schedule = 2;
constexpr int solve_schedule = 0;
constexpr int summing_schedule = 1;

/// Held while a thread uses a plan. It throws if another thread is using the plan already.
class PlanLock {
 public:
  explicit PlanLock(PlanState& plan);
  PlanLock(const PlanLock&) = delete;
  PlanLock& operator=(const PlanLock&) = delete;
  ~PlanLock() { is_busy_.clear(); }

 private:
  std::atomic_flag& is_busy_;
  std::optional<ForkGuard> fork_guard_;
};

/// Returns the engine's call that `check` builds from the caller's arguments. If `check` throws, the ranks
/// that wait for this one throw too.
template <class Check>
engine::Call checked(PlanState& plan, Check check) {
  try {
    return check(plan.arguments);
  } catch (...) {
    plan.engine->refuse();
  }
}

}  // namespace hyfft::detail
