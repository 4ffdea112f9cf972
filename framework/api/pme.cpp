#include <fmt/ranges.h>

#include <chrono>
#include <hyfft/pme.hpp>
#include <utility>

#include "base/fail.hpp"
#include "base/poll.hpp"
#include "comm/bootstrap/leak.hpp"
#include "framework/api/solve_plan.hpp"
#include "framework/setup/atom_arguments.hpp"
#include "framework/setup/layouts.hpp"
#include "kernels/pme/influence.hpp"
#include "kernels/pme/parameters.hpp"

namespace hyfft {
namespace {

constexpr Index most_atoms_on_a_part = Index{1} << 28;
constexpr Index most_points_on_an_axis = Index{1} << 30;
constexpr Index most_mesh_points = Index{1} << 38;

void check_interaction(Interaction interaction) {
  if (interaction != Interaction::coulomb && interaction != Interaction::dispersion)
    fail("the interaction is {}, which is no Interaction", static_cast<int>(interaction));
}

}  // namespace

PmeParameters choose_pme_parameters(const std::array<std::array<double, 3>, 3>& cell, double cutoff,
                                    double tolerance, int order, Interaction interaction) {
  pme::check_cell(cell, "the cell");
  if (!std::isfinite(cutoff) || cutoff <= 0)
    fail("the cutoff is {}, but it must be finite and above zero", cutoff);
  if (std::isnan(tolerance) || tolerance < 1e-15 || tolerance > 0.1)
    fail("the tolerance is {}, but it must be from 1e-15 to 0.1", tolerance);
  check_spline_order(order, "the order");
  check_interaction(interaction);

  const pme::Splitting splitting = pme::choose_splitting(tolerance, order, interaction);
  PmeParameters parameters{.alpha = splitting.alpha / cutoff};
  for (int axis = 0; axis < grid_axes; ++axis) {
    const double points =
        std::hypot(cell[axis][0], cell[axis][1], cell[axis][2]) / cutoff / splitting.spacing;
    if (points > most_points_on_an_axis) {
      fail(
          "axis {} would need {:.3g} points, but the limit is 2^30; raise the cutoff, the tolerance or the "
          "order",
          axis, points);
    }
    parameters.size[axis] = pme::next_fast_length(std::max<Index>(std::llround(std::ceil(points)), order));
  }
  return parameters;
}

namespace detail {

struct AtomsState {
  AtomsProblem problem;
  std::optional<AtomArguments> arguments{};  // its memory must outlive the plan's last call
  std::optional<SolvePlan> solve_plan{};

  [[nodiscard]] AtomArguments& atoms() { return arguments.value(); }
  [[nodiscard]] SolvePlan& solve() { return solve_plan.value(); }
  [[nodiscard]] PlanState& plan() { return solve().plan(); }
};

namespace {

void check_problem(const AtomsProblem& problem) {
  check_size(problem.size);
  if (std::ranges::max(problem.size) > most_points_on_an_axis ||
      Box{{}, problem.size}.volume() > most_mesh_points) {
    fail("the size is {}, but the limits for a grid with atoms are 2^30 points on an axis and 2^38 in all",
         fmt::join(problem.size, "x"));
  }
  if (problem.most_atoms < 0 || problem.most_atoms > most_atoms_on_a_part)
    fail("AtomsProblem::most_atoms is {}, but it must be from 0 to 2^28", problem.most_atoms);
  if (problem.stray < 0) fail("AtomsProblem::stray is {}, but it cannot be negative", problem.stray);
  check_spline_order(problem.order, "AtomsProblem::order");
  check_interaction(problem.interaction);
  for (std::size_t i = 0; i < problem.boxes.size(); ++i)
    check_box(problem.boxes[i].box, problem.size, fmt::format("entry {} of AtomsProblem::boxes", i),
              "problem");
}

Request make_atoms_request(const ContextState& context, Element element, const AtomsProblem& problem,
                           const Options& options) {
  Problem convolution{.size = problem.size,
                      .in_place = true,
                      .multipliers = {Multiplier::real},
                      .computing_parts = problem.computing_parts};
  for (const Layout& layout : problem.boxes) {
    const MeshShape mesh{element, problem.order, problem.size, problem.stray, problem.most_atoms, layout.box};
    convolution.field.push_back({layout.box, layout.device, mesh.strides()});
  }
  const Signature signature{.operation = Operation::solve,
                            .field = element,
                            .spectrum = complex_of(element),
                            .spline_order = problem.order,
                            .interaction = problem.interaction,
                            .atoms = AtomLimits{problem.stray, problem.most_atoms}};
  return {&context, signature, convolution, options};
}

// A bad atom spoils the forces on all ranks. Those with none of their own give the rank that has it some time
// to say so, since only that rank can name it.
void require_sound_atoms(AtomsState& pme) {
  if (!pme.atoms().has_fault()) return;
  PlanState& plan = pme.plan();
  const Communicator& communicator = plan.resources->communicator;
  plan.engine->synchronize();
  try {
    const AtomArguments::Fault fault = pme.atoms().take_fault();
    if (fault.may_be_of_other_rank && communicator.size() > 1) {
      poll_for(std::chrono::seconds(2), [&] {
        communicator.check_for_abort();
        return false;
      });
    }
    throw Error(fault.text);
  } catch (...) {
    plan.engine->refuse();
  }
}

// Reporting an earlier call's fault waits, which would spoil a capture.
engine::Call check_call(AtomsState& pme, const Structs& atoms, const Structs& forces, const Pointers* shares,
                        const Pointers* streams) {
  bool has_fault_to_report = false;
  const engine::Call call = checked(pme.plan(), [&](ArgumentChecker& arguments) {
    engine::Call sound = arguments.check(pme.solve().ewald(), shares, streams);
    sound.atoms = pme.atoms().check(atoms, forces);
    has_fault_to_report = pme.atoms().has_fault() && !pme.plan().engine->is_capturing(sound.streams);
    return sound;
  });
  if (has_fault_to_report) require_sound_atoms(pme);
  return call;
}

}  // namespace

Pme::Pme(const Context& context, Element element, const AtomsProblem& problem, const Options& options) {
  const ContextState& ranks = ContextState::of_real(context);
  ranks.communicator.agree([&] {
    check_problem(problem);
    state_ = std::make_unique<AtomsState>(problem);
    if (ranks.communicator.holds_everywhere(problem.boxes.empty()) && ranks.communicator.rank() == 0)
      state_->problem.boxes = {{{{}, problem.size}, ranks.devices.front()}};
    PlanState& plan =
        state_->solve_plan.emplace(make_atoms_request(ranks, element, state_->problem, options)).plan();
    const Index bytes = state_->arguments.emplace(plan).bytes();
    plan.footprint.workspace_bytes += bytes;
    plan.description += fmt::format("  {} more bytes of workspace hold the sorted atoms\n", bytes);
  });
}

Pme::Pme(Pme&& other) noexcept = default;

Pme& Pme::operator=(Pme&& other) noexcept {
  Pme replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

Pme::~Pme() {
  if (state_ && is_inherited(*state_->plan().resources)) leak(state_);
}

AtomsState& Pme::state() const {
  if (!state_) fail("this Pme was moved from");
  return *state_;
}

const AtomsProblem& Pme::problem() const { return state().problem; }
const std::vector<Device>& Pme::devices() const { return state().plan().placement.devices; }
Footprint Pme::footprint() const { return state().plan().footprint; }
std::string Pme::describe() const { return state().plan().description; }

std::string Pme::timings() const {
  const PlanLock plan_lock(state().plan());
  return state().plan().engine->timings();
}

void Pme::synchronize() const {
  const PlanLock plan_lock(state().plan());
  state().plan().engine->synchronize();
  require_sound_atoms(state());
}

void Pme::set_ewald(const Ewald& ewald, const Pointers* streams) {
  const PlanLock plan_lock(state().plan());
  state().solve().set_ewald(ewald, streams);
}

void Pme::compute(const Structs& atoms, const Structs& forces, const Pointers* shares,
                  const Pointers* streams) {
  AtomsState& pme = state();
  const PlanLock plan_lock(pme.plan());
  const engine::Call call = check_call(pme, atoms, forces, shares, streams);
  pme.solve().run(call, shares != nullptr);
  if (call.waits) require_sound_atoms(pme);
}

PmeSums Pme::compute_and_sum(const Structs& atoms, const Structs& forces, const Pointers* streams) {
  AtomsState& pme = state();
  const PlanLock plan_lock(pme.plan());
  pme.solve().run_for_sums(check_call(pme, atoms, forces, nullptr, streams));
  require_sound_atoms(pme);
  return pme.solve().gather_sums();
}

}  // namespace detail
}  // namespace hyfft
