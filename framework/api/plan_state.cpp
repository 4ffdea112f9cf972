#include "framework/setup/plan_state.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/log.hpp"
#include "comm/bootstrap/deferred_free.hpp"
#include "comm/topology/memory_check.hpp"
#include "framework/planner/chunks.hpp"
#include "framework/planner/planner.hpp"
#include "framework/setup/description.hpp"
#include "framework/setup/inherited.hpp"
#include "framework/tuning/tuner.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft::detail {
namespace {

std::vector<planner::Schedule> make_schedules(const Placement& placement, const IpcGroupView& view) {
  const std::vector<Coordinates>& field = view.field_strides;
  const std::vector<Coordinates>& spectrum = view.spectrum_strides;
  const auto schedule_of = [&](const planner::Decomposition& decomposition, const auto& from,
                               const auto& to) {
    return as_member(make_schedule(decomposition, view.machine, view.rank, from, to), view, placement);
  };
  std::vector<planner::Schedule> schedules;
  if (placement.halo) {
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      schedules.push_back(as_member(
          make_halo_schedule(*placement.halo, direction, view.machine, view.rank, field), view, placement));
    }
  } else if (placement.influence) {
    schedules.resize(2, schedule_of(placement.convolution, field, field));
    schedules[solve_schedule].influence = placement.influence;
    schedules[summing_schedule].influence.emplace(*placement.influence).sums = true;
  } else {
    schedules.push_back(schedule_of(placement.forward, field, spectrum));
    schedules.push_back(
        schedule_of(reverse(placement.forward, placement.task.backward_scale), spectrum, field));
    if (!placement.multipliers.empty()) schedules.push_back(schedule_of(placement.convolution, field, field));
  }
  return schedules;
}

KernelChoice choose_kernels(const Settings& settings) {
  KernelChoice choice{settings.effort == Effort::instant ? Kernels::cufft : settings.kernels,
                      settings.cache_dir};
  if (settings.log != Log::off) choice.warn = warn_once;
  return choice;
}

KernelNames name_kernels(const Placement& placement, const engine::Engine& engine) {
  KernelNames names;
  for (int stage = 0; stage < std::ssize(placement.forward.stages); ++stage)
    names.stages.push_back(engine.program(static_cast<int>(Direction::forward)).kernel_name(stage));
  if (const auto stages = static_cast<int>(placement.convolution.stages.size()); stages > 0)
    names.convolution_stage =
        engine.program(placement.influence ? solve_schedule : convolution_schedule).kernel_name(stages - 1);
  return names;
}

// Collective. A plan with its communicator and its settings.
std::unique_ptr<PlanState> begin_plan(const ContextState& context, const Options& options) {
  auto plan = std::make_unique<PlanState>();
  plan->resources = std::make_shared<PlanResources>(context.communicator.duplicate());
  plan->settings = resolve(options, context.options);
  return plan;
}

// Collective.
void open_resources(PlanState& plan, const ContextState& context) {
  auto& [communicator, parts] = *plan.resources;
  parts = open_parts(plan.placement.devices);
  plan.arguments = std::make_unique<ArgumentChecker>(plan.placement, parts);
  plan.ipc_view = make_ipc_group_view(*plan.resources, plan.placement, plan.settings, context.node_info);
  const std::string& obstacle = plan.ipc_view.ipc_groups.obstacle;
  if (!obstacle.empty() && communicator.rank() == 0 && plan.settings.log != Log::off)
    warn_once(fmt::format(
        "MPI carries data within a node, because {}; if that is what you want, set HYFFT_IPC_RANKS=1",
        obstacle));
}

// Collective. Planning kernels for a grid that cannot be there could take long, or fail with less to say.
void require_capacity(const PlanState& plan) {
  for (const LocalArrays* arrays : {&plan.placement.field, &plan.placement.spectrum}) {
    std::vector<MemoryRequest> requests;
    requests.reserve(arrays->layouts.size());
    for (std::size_t i = 0; i < arrays->layouts.size(); ++i) {
      requests.push_back({plan.resources->parts[arrays->parts[i]].get(), Memory::device,
                          arrays->layouts[i].box.volume() * arrays->batch * size_of(arrays->element)});
    }
    require_capacity_for_all(plan.resources->communicator, requests);
  }
}

// Collective. It takes the place of any earlier engine, and finds the footprint.
void make_engine(PlanState& plan) {
  auto& [communicator, parts] = *plan.resources;
  const Settings& settings = plan.settings;
  plan.engine.reset();
  std::vector<planner::Schedule> schedules = make_schedules(plan.placement, plan.ipc_view);
  Footprint mine{.exchanged_bytes = schedules.front().exchanged_bytes};
  plan.engine = std::make_unique<engine::Engine>(
      communicator, parts, std::move(schedules),
      engine::Engine::Settings{plan.ipc_view.rank.streams, settings.trace, choose_kernels(settings),
                               plan.placement.borrows_scratch, plan.ipc_view.transport_kind, settings.timings,
                               settings.timeout > 0, settings.graph_events});
  for (int part = 0; part < std::ssize(parts); ++part) {
    mine.workspace_bytes = std::max(mine.workspace_bytes, plan.engine->workspace_bytes(part));
    mine.scratch_bytes = std::max(mine.scratch_bytes, plan.engine->scratch_bytes(part));
  }
  Footprint& all = plan.footprint = {};
  for (const Footprint& theirs : communicator.gather_values(mine)) {
    all.workspace_bytes = std::max(all.workspace_bytes, theirs.workspace_bytes);
    all.scratch_bytes = std::max(all.scratch_bytes, theirs.scratch_bytes);
    all.exchanged_bytes += theirs.exchanged_bytes;
  }
}

// Collective. Only rank 0 needs to see the file.
model::Hardware agree_on_hardware(const PlanState& plan) {
  model::Hardware hardware;
  if (plan.settings.machine.empty()) return hardware;
  const Communicator& communicator = plan.resources->communicator;
  if (communicator.rank() == 0) hardware = model::read_hardware(plan.settings.machine);
  return communicator.gather_values(hardware).front();
}

// Collective. Routes and links are declared from the fastest to the slowest.
planner::Chunking agree_on_chunking(const PlanState& plan) {
  planner::Chunking all{plan.settings.chunks,
                        std::ranges::count(plan.placement.devices, Device::Kind::cuda, &Device::kind) > 0,
                        plan.ipc_view.rank.route};
  for (const std::vector<Peer>& links : plan.ipc_view.rank.links)
    all.peer = std::max(all.peer, std::ranges::max(links));
  for (const planner::Chunking& theirs : plan.resources->communicator.gather_values(all)) {
    all.has_gpus = all.has_gpus || theirs.has_gpus;
    all.route = std::max(all.route, theirs.route);
    all.peer = std::max(all.peer, theirs.peer);
  }
  return all;
}

// `choose` gives the cut of a decomposition, as far as the request leaves it open.
template <class Choose>
void cut_decompositions(PlanState& plan, const Request& request, Choose choose) {
  for (planner::Decomposition* decomposition : {&plan.placement.forward, &plan.placement.convolution}) {
    if (decomposition->stages.empty()) continue;
    const planner::Cut cut = choose(*decomposition);
    cut_into_chunks(*decomposition, {request.first_cut.value_or(cut.first), cut.chunks}, plan.chunking,
                    plan.ipc_view.machine);
  }
}

// Collective. It doubles the chunks until the workspace is within the limit, and then again with exact grids.
void meet_limit(PlanState& plan, const Request& request) {
  const Index limit = request.problem.workspace_limit;
  for (Index least = plan.footprint.workspace_bytes; plan.footprint.workspace_bytes > limit;) {
    least = std::min(least, plan.footprint.workspace_bytes);
    const int chunks = most_chunks_in(plan.placement);
    if (chunks < planner::max_chunks && chunks >= plan.chunking.chunks) {
      plan.chunking.chunks = std::min(2 * chunks, planner::max_chunks);
    } else if (plan.placement.forward.has_narrow_grids && plan.ipc_view.machine.ranks() > 1) {
      plan.placement.forward.has_narrow_grids = plan.placement.convolution.has_narrow_grids = false;
      plan.chunking.chunks = plan.settings.chunks;
    } else {
      fail(
          "Problem::workspace_limit is {} bytes, but the least that this plan can do with is {}; raise it, "
          "borrow the scratch or use more devices",
          limit, least);
    }
    cut_decompositions(plan, request, [&](const planner::Decomposition& decomposition) {
      return usual_cut(decomposition, plan.chunking, plan.ipc_view.machine);
    });
    make_engine(plan);
  }
}

void describe(PlanState& plan) {
  plan.description = describe_plan(plan.placement, plan.ipc_view, plan.footprint,
                                   name_kernels(plan.placement, *plan.engine));
}

std::unique_ptr<PlanState> announced(std::unique_ptr<PlanState> plan) {
  if (plan->settings.log == Log::info && plan->resources->communicator.rank() == 0) inform(plan->description);
  return plan;
}

// Collective. All that is chosen before there is an engine, whose kernels may take seconds to compile.
std::unique_ptr<PlanState> outline(const Request& request) {
  const ContextState& context = *request.context;
  const Problem& problem = request.problem;
  std::unique_ptr<PlanState> plan = begin_plan(context, request.options);
  model::Hardware hardware = agree_on_hardware(*plan);
  plan->placement = place(plan->resources->communicator, request.signature, problem, plan->settings,
                          context.devices, {hardware, context.node_info.node, request.stages});
  plan->problem = problem;
  plan->problem.field = plan->placement.field.layouts;
  plan->problem.spectrum = plan->placement.spectrum.layouts;
  open_resources(*plan, context);
  if (!request.is_dry) require_capacity(*plan);
  const planner::Chunking& chunking = plan->chunking = agree_on_chunking(*plan);
  if (plan->settings.machine.empty() && plan->placement.nodes.ranks() == 1 &&
      plan->ipc_view.machine.ranks() > 1 && chunking.has_gpus && chunking.route != MpiRoute::staged)
    hardware = model::one_generic_node;
  const model::Estimator estimator(hardware, plan->ipc_view.machine, chunking);
  cut_decompositions(*plan, request, [&](const planner::Decomposition& decomposition) {
    return estimator.choose_cut(decomposition);
  });
  return plan;
}

}  // namespace

void complete(PlanState& plan, const Request& request) {
  make_engine(plan);
  if (request.problem.workspace_limit != 0) meet_limit(plan, request);
  describe(plan);
}

std::unique_ptr<PlanState> draft(const Request& request) {
  std::unique_ptr<PlanState> plan = outline(request);
  complete(*plan, request);
  return plan;
}

std::unique_ptr<PlanState> prepare(const Request& request) {
  std::unique_ptr<PlanState> plan = outline(request);
  if (plan->settings.effort == Effort::measure) return announced(tuning::tune(request, std::move(plan)));
  complete(*plan, request);
  return announced(std::move(plan));
}

std::unique_ptr<PlanState> prepare(const ContextState& context, Element field, Element spectrum,
                                   const Problem& problem, const Options& options) {
  return prepare({&context, {Operation::transform, field, spectrum}, problem, options});
}

std::unique_ptr<PlanState> prepare(const ContextState& context, Element element,
                                   const ReshapeProblem& problem, const Options& options) {
  const Problem general{.size = problem.size,
                        .field = problem.source,
                        .spectrum = problem.target,
                        .batch = problem.batch,
                        .kinds = {Kind::none, Kind::none, Kind::none}};
  return prepare({&context, {Operation::reshape, element, element}, general, options});
}

std::unique_ptr<PlanState> prepare(const ContextState& context, Element element, const HaloProblem& problem,
                                   const Options& options) {
  std::unique_ptr<PlanState> plan = begin_plan(context, options);
  plan->placement = place(plan->resources->communicator, problem, element, plan->settings);
  open_resources(*plan, context);
  make_engine(*plan);
  describe(*plan);
  return announced(std::move(plan));
}

std::unique_ptr<PlanState> prepare(const ContextState& context, Element element, const PmeProblem& problem,
                                   const Options& options) {
  Signature signature{Operation::solve, element, complex_of(element)};
  if (!problem.borrows_multiplier) signature.spline_order = problem.order;
  const Problem convolution{.size = problem.size,
                            .field = problem.grid,
                            .in_place = problem.in_place,
                            .multipliers = {Multiplier::real},
                            .computing_parts = problem.computing_parts,
                            .wire = problem.wire};
  return prepare({&context, signature, convolution, options});
}

int most_chunks_in(const Placement& placement) {
  int chunks = 1;
  for (const planner::Decomposition* decomposition : {&placement.forward, &placement.convolution}) {
    for (const planner::Stage& stage : decomposition->stages) chunks = std::max(chunks, stage.chunks);
  }
  return chunks;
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
  // A child may use this kind of plan, so it must not inherit one in the middle of a call.
  if (plan.resources->communicator.size() == 1 && !has_gpu_parts(*plan.resources)) fork_guard_.emplace();
  if (is_busy_.test_and_set())
    fail("two threads are using one plan at once; give each thread a plan of its own");
}

}  // namespace hyfft::detail
