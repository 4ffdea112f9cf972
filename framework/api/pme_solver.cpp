#include <hyfft/pme_solver.hpp>
#include <utility>

#include "base/fail.hpp"
#include "comm/bootstrap/leak.hpp"
#include "framework/api/solve_plan.hpp"
#include "framework/setup/field_state.hpp"

namespace hyfft::detail {

struct PmeState {
  SolvePlan solve;
  PmeProblem problem;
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

engine::Call check_call(SolvePlan& solve, const Pointers& charge, const Pointers& potential,
                        const Pointers* shares, const Pointers* streams) {
  return checked(solve.plan(), [&](ArgumentChecker& arguments) {
    return arguments.check(charge, potential, solve.ewald(), shares, streams);
  });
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
    state_ =
        std::make_unique<PmeState>(SolvePlan(make_solve_request(ranks, element, problem, options)), problem);
    state_->problem.grid = state_->solve.plan().problem.field;
  });
}

PmeSolver::PmeSolver(PmeSolver&& other) noexcept = default;

PmeSolver& PmeSolver::operator=(PmeSolver&& other) noexcept {
  PmeSolver replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

PmeSolver::~PmeSolver() {
  if (state_ && is_inherited(*state_->solve.plan().resources)) leak(state_);
}

PmeState& PmeSolver::state() const {
  if (!state_) fail("this solver was moved from");
  return *state_;
}

const PmeProblem& PmeSolver::problem() const { return state().problem; }
const std::vector<Device>& PmeSolver::devices() const { return state().solve.plan().placement.devices; }
Footprint PmeSolver::footprint() const { return state().solve.plan().footprint; }
std::string PmeSolver::describe() const { return state().solve.plan().description; }

std::string PmeSolver::timings() const {
  const PlanLock plan_lock(state().solve.plan());
  return state().solve.plan().engine->timings();
}

void PmeSolver::synchronize() const {
  const PlanLock plan_lock(state().solve.plan());
  state().solve.plan().engine->synchronize();
}

Field PmeSolver::make_grid() const {
  return make_field(state().solve.plan().resources, state().solve.plan().placement.field);
}

const std::vector<Layout>& PmeSolver::multiplier_layouts() const {
  require_multiplier(state());
  return state().solve.plan().placement.multipliers.front().layouts;
}

Field PmeSolver::make_multiplier() const {
  require_multiplier(state());
  return make_field(state().solve.plan().resources, state().solve.plan().placement.multipliers.front());
}

void PmeSolver::use_multiplier(const Pointers& multiplier) {
  require_multiplier(state());
  const PlanLock plan_lock(state().solve.plan());
  state().solve.plan().arguments.take_multiplier(multiplier);
}

void PmeSolver::set_ewald(const Ewald& ewald, const Pointers* streams) {
  const PlanLock plan_lock(state().solve.plan());
  state().solve.set_ewald(ewald, streams);
}

void PmeSolver::solve(const Pointers& charge, const Pointers& potential, const Pointers* shares,
                      const Pointers* streams) {
  SolvePlan& solve = state().solve;
  const PlanLock plan_lock(solve.plan());
  solve.run(check_call(solve, charge, potential, shares, streams), shares != nullptr);
}

PmeSums PmeSolver::solve_and_sum(const Pointers& charge, const Pointers& potential, const Pointers* streams) {
  SolvePlan& solve = state().solve;
  const PlanLock plan_lock(solve.plan());
  solve.run_for_sums(check_call(solve, charge, potential, nullptr, streams));
  return solve.gather_sums();
}

}  // namespace hyfft::detail
