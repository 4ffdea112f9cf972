#include <cmath>
#include <hyfft/pme.hpp>
#include <optional>
#include <utility>

#include "base/fail.hpp"
#include "comm/bootstrap/leak.hpp"
#include "framework/api/make_plan.hpp"
#include "framework/setup/field_state.hpp"

namespace hyfft::detail {

/// A rank's part of the sums, with what it was computed from.
struct RankSums {
  PmeSums sums;
  Ewald ewald;
};

struct PmeState {
  /// What a part needs for its share of the sums.
  struct Share {
    std::unique_ptr<Allocation> pinned;  ///< receives it in `solve_and_sum`, if the part holds modes
    std::unique_ptr<Queue> queue;        ///< otherwise this and the kernel store zeros
    std::unique_ptr<Kernel> zeros;
  };

  std::unique_ptr<PlanState> plan;
  PmeProblem problem;
  std::optional<Ewald> ewald{};
  std::vector<Share> shares{};
  std::vector<void*> pinned_shares{};
  std::unique_ptr<RankSums[]> sums_by_rank{};
  Operands cleared{.stores = {Address{}}};
};

namespace {

Request make_solve_request(const ContextState& context, Element element, const PmeProblem& problem,
                           const Options& options) {
  Signature signature{Operation::solve, element, complex_of(element)};
  if (!problem.borrows_multiplier) signature.spline_order = problem.order;
  const Problem convolution{.size = problem.size,
                            .field = problem.grid,
                            .in_place = problem.in_place,
                            .multipliers = {Multiplier::real},
                            .computing_parts = problem.computing_parts,
                            .wire = problem.wire};
  return {&context, signature, convolution, options};
}

void add_shares(PmeState& solver) {
  const PlanState& plan = *solver.plan;
  solver.sums_by_rank = std::make_unique<RankSums[]>(plan.resources->communicator.size());
  for (const auto& part : plan.resources->parts) {
    const Part::Scope scope(*part);
    PmeState::Share& share = solver.shares.emplace_back();
    if (plan.placement.multipliers.front().bytes_on(part->number()) > 0) {
      share.pinned = part->allocate(sizeof(PmeSums), Memory::pinned);
    } else {
      share = {nullptr, part->make_callers_queue(), part->make_transfer(sizeof(PmeSums))};
      share.queue->reserve(1);
    }
    solver.pinned_shares.push_back(share.pinned ? share.pinned->address().pointer : nullptr);
  }
}

engine::Call check_call(PmeState& solver, const Pointers& charge, const Pointers& potential,
                        const Pointers* shares, const Pointers* streams) {
  return checked(*solver.plan, [&](ArgumentChecker& arguments) {
    if (!solver.ewald) fail("this solver has no cell yet; call solver.set_ewald first");
    return arguments.check(charge, potential, *solver.ewald, shares, streams);
  });
}

// No step runs on a part that holds no modes.
void clear_idle_shares(PmeState& solver, const engine::Call& call) {
  for (const auto& part : solver.plan->resources->parts) {
    const PmeState::Share& share = solver.shares[part->number()];
    if (!share.zeros) continue;
    const Part::Scope scope(*part);
    solver.cleared.stores[0] = {static_cast<std::byte*>(call.sums[part->number()]), part.get()};
    share.queue->follow(call.streams[part->number()]);
    share.queue->launch(*share.zeros, solver.cleared);
    if (part->device().kind == Device::Kind::host) share.queue->synchronize();
  }
}

void add(PmeSums& sums, const PmeSums& more) {
  sums.energy += more.energy;
  for (std::size_t i = 0; i < sums.virial.size(); ++i) sums.virial[i] += more.virial[i];
}

// The comparison has a tolerance, because each rank may have computed its cell in single precision.
bool are_alike(const Ewald& a, const Ewald& b) {
  constexpr double tolerance = 1e-5;
  const auto is_near = [](double x, double y, double scale) { return std::abs(x - y) <= tolerance * scale; };
  bool alike = is_near(a.alpha, b.alpha, a.alpha) && is_near(a.coulomb, b.coulomb, std::abs(a.coulomb));
  for (int edge = 0; edge < grid_axes; ++edge) {
    const auto& [x, y, z] = a.cell[edge];
    for (int axis = 0; axis < grid_axes; ++axis)
      alike = alike && is_near(a.cell[edge][axis], b.cell[edge][axis], std::hypot(x, y, z));
  }
  return alike;
}

PmeSums add_up(std::span<const RankSums> ranks) {
  PmeSums all;
  for (const RankSums& rank : ranks) {
    if (!are_alike(ranks.front().ewald, rank.ewald)) {
      fail("rank {} has another cell, alpha or coulomb than rank 0; call set_ewald alike on every rank",
           &rank - ranks.data());
    }
    add(all, rank.sums);
  }
  return all;
}

void require_multiplier(const PmeState& solver) {
  if (!solver.problem.borrows_multiplier)
    fail("this solver computes its influence function; to give your own, set PmeProblem::borrows_multiplier");
}

}  // namespace

PmeSolver::PmeSolver(const Context& context, Element element, const PmeProblem& problem,
                     const Options& options) {
  const ContextState& ranks = ContextState::of_real(context);
  ranks.communicator.agree([&] {
    state_ = std::make_unique<PmeState>(nullptr, problem);
    state_->plan = make_plan(make_solve_request(ranks, element, problem, options));
    state_->problem.grid = state_->plan->problem.field;
    add_shares(*state_);
  });
}

PmeSolver::PmeSolver(PmeSolver&& other) noexcept = default;

PmeSolver& PmeSolver::operator=(PmeSolver&& other) noexcept {
  PmeSolver replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

PmeSolver::~PmeSolver() {
  if (state_ && is_inherited(*state_->plan->resources)) leak(state_);
}

PmeState& PmeSolver::state() const {
  if (!state_) fail("this solver was moved from");
  return *state_;
}

const PmeProblem& PmeSolver::problem() const { return state().problem; }
const std::vector<Device>& PmeSolver::devices() const { return state().plan->placement.devices; }
Footprint PmeSolver::footprint() const { return state().plan->footprint; }
std::string PmeSolver::describe() const { return state().plan->description; }

std::string PmeSolver::timings() const {
  const PlanLock plan_lock(*state().plan);
  return state().plan->engine->timings();
}

void PmeSolver::synchronize() const {
  const PlanLock plan_lock(*state().plan);
  state().plan->engine->synchronize();
}

Field PmeSolver::make_grid() const {
  return make_field(state().plan->resources, state().plan->placement.field);
}

const std::vector<Layout>& PmeSolver::multiplier_layouts() const {
  require_multiplier(state());
  return state().plan->placement.multipliers.front().layouts;
}

Field PmeSolver::make_multiplier() const {
  require_multiplier(state());
  return make_field(state().plan->resources, state().plan->placement.multipliers.front());
}

void PmeSolver::use_multiplier(const Pointers& multiplier) {
  require_multiplier(state());
  const PlanLock plan_lock(*state().plan);
  state().plan->arguments.take_multiplier(multiplier);
}

// Bad values are normally reported by the next solve, which tells all ranks. The replay of a CUDA graph
// checks nothing, so they are checked here if the plan is or was captured.
void PmeSolver::set_ewald(const Ewald& ewald, const Pointers* streams) {
  PmeState& solver = state();
  PlanState& plan = *solver.plan;
  const PlanLock plan_lock(plan);
  const std::span ordered_on =
      streams == nullptr ? std::span<const Stream>() : plan.arguments.take_streams(streams);
  const bool is_captured = plan.engine->is_capturing(ordered_on);
  if (is_captured || plan.engine->was_captured())
    pme::check_ewald(ewald, plan.placement.field.size, plan.placement.field.element);
  if (is_captured && !solver.ewald) plan.engine->set_cell(solver.ewald.emplace(ewald), {});
  plan.engine->set_cell(ewald, ordered_on);
  if (!is_captured) solver.ewald = ewald;
}

void PmeSolver::solve(const Pointers& charge, const Pointers& potential, const Pointers* shares,
                      const Pointers* streams) {
  PmeState& solver = state();
  const PlanLock plan_lock(*solver.plan);
  const engine::Call call = check_call(solver, charge, potential, shares, streams);
  solver.plan->engine->run(shares == nullptr ? solve_schedule : summing_schedule, call);
  try {
    if (shares != nullptr) clear_idle_shares(solver, call);
  } catch (...) {
    solver.plan->engine->refuse();
  }
}

PmeSums PmeSolver::solve_and_sum(const Pointers& charge, const Pointers& potential, const Pointers* streams) {
  PmeState& solver = state();
  const PlanLock plan_lock(*solver.plan);
  engine::Call call = check_call(solver, charge, potential, nullptr, streams);
  call.sums = solver.pinned_shares;
  call.waits = true;
  solver.plan->engine->run(summing_schedule, call);

  PmeSums mine;
  for (const void* share : solver.pinned_shares) {
    if (share != nullptr) add(mine, *static_cast<const PmeSums*>(share));
  }
  const Communicator& communicator = solver.plan->resources->communicator;
  try {
    communicator.gather_values_into(RankSums{mine, solver.ewald.value()}, solver.sums_by_rank);
  } catch (...) {
    solver.plan->engine->refuse();
  }
  return add_up({solver.sums_by_rank.get(), static_cast<std::size_t>(communicator.size())});
}

}  // namespace hyfft::detail
