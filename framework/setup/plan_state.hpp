// What stands behind a Plan, a Reshape, a Halo or a PmeSolver, and how it is prepared.
#pragma once

#include <atomic>
#include <hyfft/pme.hpp>
#include <hyfft/reshape.hpp>
#include <memory>
#include <optional>
#include <string>

#include "base/fork.hpp"
#include "framework/engine/engine.hpp"
#include "framework/model/estimate.hpp"
#include "framework/setup/argument_checker.hpp"
#include "framework/setup/context_state.hpp"
#include "framework/setup/placement.hpp"
#include "framework/setup/plan_resources.hpp"

namespace hyfft::detail {

struct PlanState {
  std::shared_ptr<PlanResources> resources;
  Settings settings;
  Placement placement;
  IpcGroupView ipc_view;
  planner::Chunking chunking;
  Problem problem;
  Footprint footprint;
  std::string description;
  std::unique_ptr<ArgumentChecker> arguments;
  std::unique_ptr<engine::Engine> engine;
  bool has_workspace = false;
  std::atomic_flag is_busy;
};

/// An engine's schedules are the two directions and then any convolution, or else a solve's two.
constexpr int convolution_schedule = 2;
constexpr int solve_schedule = 0;
constexpr int summing_schedule = 1;

/// A thread's use of a plan.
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

/// The call that `check` makes of the plan's arguments. If it throws, the ranks that wait for this one do
/// too.
template <class Check>
engine::Call checked(PlanState& plan, Check check) {
  try {
    return check(*plan.arguments);
  } catch (...) {
    plan.engine->refuse();
  }
}

// All that follows is for use within `agree` of the context's communicator.

/// What a plan other than a halo is made from.
struct Request {
  const ContextState* context;
  Signature signature;
  Problem problem;
  Options options;
  bool is_dry = false;  ///< the plan will get no workspace, so nothing may be timed
  /// In place of the cost model's choices: a decomposition's name, and which of its first two stages is cut.
  std::string stages{};
  std::optional<int> first_cut{};
};

/// Collective. Gives its engine, footprint and description to a plan that is so far only placed and cut.
void complete(PlanState& plan, const Request& request);

/// Collective. Everything but the workspace, without timing and without a word to the log.
std::unique_ptr<PlanState> draft(const Request& request);

/// Collective. Everything but the workspace.
std::unique_ptr<PlanState> prepare(const Request& request);
std::unique_ptr<PlanState> prepare(const ContextState& context, Element field, Element spectrum,
                                   const Problem& problem, const Options& options);
std::unique_ptr<PlanState> prepare(const ContextState& context, Element element,
                                   const ReshapeProblem& problem, const Options& options);
std::unique_ptr<PlanState> prepare(const ContextState& context, Element element, const HaloProblem& problem,
                                   const Options& options);
std::unique_ptr<PlanState> prepare(const ContextState& context, Element element, const PmeProblem& problem,
                                   const Options& options);

int most_chunks_in(const Placement& placement);

/// Collective. Gives it its workspace.
void allocate(PlanState& plan);

}  // namespace hyfft::detail
