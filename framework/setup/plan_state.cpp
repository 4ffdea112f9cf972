#include "framework/setup/plan_state.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/fail.hpp"
#include "base/log.hpp"
#include "comm/bootstrap/deferred_free.hpp"
#include "comm/topology/gpu_sharing.hpp"
#include "framework/planner/atoms.hpp"
#include "framework/planner/planner.hpp"
#include "framework/setup/description.hpp"

namespace hyfft::detail {
namespace {

// Collective.
std::vector<planner::Schedule> make_schedules(const PlanOutline& outline) {
  const Placement& placement = outline.placement;
  const IpcGroupView& view = outline.ipc_view;
  const model::Decision& decision = outline.decision;
  const Communicator& communicator = outline.resources->communicator;
  const std::vector field = join_lists(communicator, view.ipc_groups, placement.strides(Side::field));
  const std::vector spectrum = join_lists(communicator, view.ipc_groups, placement.strides(Side::spectrum));
  std::vector<planner::Schedule> schedules;
  const auto add = [&](const planner::Decomposition& decomposition, const auto& from, const auto& to) {
    schedules.push_back(make_schedule(decomposition, view.machine, view.rank, from, to));
  };
  switch (placement.operation) {
    case Operation::transform:
    case Operation::reshape:
      add(decision.forward, field, spectrum);
      add(reverse(decision.forward, placement.task.backward_scale), spectrum, field);
      if (!placement.multipliers.empty()) add(decision.convolution, field, field);
      break;
    case Operation::halo:
      for (const Direction direction : {Direction::forward, Direction::backward})
        schedules.push_back(make_halo_schedule(placement.halo, direction, view.machine, view.rank, field));
      break;
    case Operation::solve:
      if (placement.atoms) {
        schedules.push_back(
            make_atoms_schedule(decision.convolution, placement.mesh(), view.machine, view.rank));
      } else {
        add(decision.convolution, field, field);
      }
      schedules[solve_schedule].influence = {
          .order = placement.spline_order, .size = placement.task.size, .interaction = placement.interaction};
      schedules.push_back(schedules[solve_schedule]);
      schedules[summing_schedule].influence.value().sums = true;
      break;
  }
  for (planner::Schedule& schedule : schedules) schedule = as_member(std::move(schedule), view, placement);
  return schedules;
}

// The kernels of parts with larger boxes have a shared GPU to themselves in turns, and its cache holds no box
// anyway.
bool has_small_boxes(const Placement& placement) {
  constexpr Index most_points = Index{1} << 22;
  return Box{{}, placement.task.size}.volume() * placement.task.batch / placement.machine.parts() <=
         most_points;
}

// Collective.
std::unique_ptr<engine::Engine> make_engine(const PlanOutline& outline,
                                            std::vector<planner::Schedule> schedules) {
  const Settings& settings = outline.settings;
  const GpuSharing sharing = find_gpu_sharing(outline.resources->communicator, outline.ipc_view.ipc_groups,
                                              outline.resources->parts);
  KernelChoice kernels{.kernels = settings.effort == Effort::instant ? Kernels::cufft : settings.kernels,
                       .cache_folder = settings.cache_dir,
                       .concurrent_parts = has_small_boxes(outline.placement) ? sharing.concurrent_parts : 1};
  if (settings.log != Log::off) kernels.warn = warn_once;
  return std::make_unique<engine::Engine>(
      outline.resources->communicator, outline.resources->parts, std::move(schedules),
      engine::Engine::Settings{.streams = outline.ipc_view.rank.streams,
                               .trace = settings.trace,
                               .kernels = kernels,
                               .borrows_scratch = outline.placement.borrows_scratch,
                               .transport_kind = outline.ipc_view.transport_kind,
                               .uses_tcp = outline.ipc_view.uses_tcp,
                               .keeps_timings = settings.timings,
                               .timeout = settings.timeout,
                               .orders_replays = settings.graph_events,
                               .helpers = outline.placement.helpers,
                               .is_time_sliced = sharing.is_time_sliced,
                               .may_spin = !sharing.is_under_mps || settings.mps_barriers});
}

// Collective.
Footprint gather_footprint(const PlanResources& resources, const engine::Engine& engine,
                           Index exchanged_bytes) {
  Footprint mine{.exchanged_bytes = exchanged_bytes};
  for (int part = 0; part < std::ssize(resources.parts); ++part) {
    mine.workspace_bytes = std::max(mine.workspace_bytes, engine.workspace_bytes(part));
    mine.scratch_bytes = std::max(mine.scratch_bytes, engine.scratch_bytes(part));
  }
  Footprint all;
  for (const Footprint& theirs : resources.communicator.gather_values(mine)) {
    all.workspace_bytes = std::max(all.workspace_bytes, theirs.workspace_bytes);
    all.scratch_bytes = std::max(all.scratch_bytes, theirs.scratch_bytes);
    all.exchanged_bytes += theirs.exchanged_bytes;
  }
  return all;
}

}  // namespace

std::unique_ptr<PlanState> compile(PlanOutline outline) {
  const Index limit = outline.problem.workspace_limit;
  if (limit != 0) outline.ipc_view.rank.may_pad_rows = false;
  for (Index least = std::numeric_limits<Index>::max();;) {
    std::vector<planner::Schedule> schedules = make_schedules(outline);
    const Index exchanged_bytes = schedules.front().exchanged_bytes;
    std::unique_ptr<engine::Engine> engine = make_engine(outline, std::move(schedules));
    const Footprint footprint = gather_footprint(*outline.resources, *engine, exchanged_bytes);
    if (limit == 0 || footprint.workspace_bytes <= limit) {
      auto plan = std::make_unique<PlanState>(std::move(outline), std::move(engine), footprint);
      plan->description = describe_plan(*plan);
      return plan;
    }
    least = std::min(least, footprint.workspace_bytes);
    std::optional<model::Decision> next =
        with_less_workspace(outline.decision, outline.topology, outline.overrides);
    if (!next) {
      fail(
          "Problem::workspace_limit is {} bytes, but the least that this plan can do with is {}; raise it, "
          "borrow the scratch or use more devices",
          limit, least);
    }
    outline.decision = std::move(*next);
  }
}

void allocate(PlanState& plan) {
  if (std::exchange(plan.has_workspace, true)) return;
  const IpcGroupView& view = plan.ipc_view;
  if (plan.resources->communicator.size() > 1) await_deferred_frees();
  poll_deferred_frees_without_mpi();
  plan.engine->allocate(view.ipc_groups, view.rank.parts(), view.first_part);
  plan.resources->communicator.set_timeout(plan.settings.timeout);
}

PlanLock::PlanLock(PlanState& plan) : is_busy_(plan.is_busy) {
  require_not_inherited(*plan.resources);
  // A child of fork() may use this kind of plan, so it must not inherit one in the middle of a call.
  if (plan.resources->communicator.size() == 1 && !has_gpus(plan.resources->parts)) fork_guard_.emplace();
  if (is_busy_.test_and_set())
    fail("two threads are using one plan at once; give each thread a plan of its own");
}

}  // namespace hyfft::detail
