#include <fmt/ranges.h>

#include <hyfft/halo.hpp>
#include <hyfft/plan.hpp>
#include <hyfft/reshape.hpp>
#include <utility>

#include "base/fail.hpp"
#include "comm/bootstrap/leak.hpp"
#include "framework/api/make_plan.hpp"
#include "framework/setup/field_state.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft::detail {
namespace {

template <class... Given>
void run_checked(PlanState& plan, int schedule, const Given&... given) {
  const PlanLock plan_lock(plan);
  plan.engine->run(schedule,
                   checked(plan, [&](ArgumentChecker& arguments) { return arguments.check(given...); }));
}

constexpr Kinds no_transforms{Kind::none, Kind::none, Kind::none};

// Collective. Copying a problem can fail, so `make_request` runs within the error agreement too.
template <class MakeRequest>
std::unique_ptr<PlanState> make_state(const Context& context, const MakeRequest& make_request) {
  const ContextState& ranks = ContextState::of_real(context);
  std::unique_ptr<PlanState> state;
  ranks.communicator.agree([&] { state = make_plan(make_request(&ranks)); });
  return state;
}

}  // namespace

Plan::Plan(const Context& context, Element field, Element spectrum, const Problem& problem,
           const Options& options)
    : state_(make_state(context, [&](const ContextState* ranks) {
        return Request{ranks, {Operation::transform, field, spectrum}, problem, options};
      })) {}

Plan::Plan(const Context& context, Element field, const ReshapeProblem& problem, const Options& options)
    : state_(make_state(context, [&](const ContextState* ranks) {
        const Problem general{.size = problem.size,
                              .field = problem.source,
                              .spectrum = problem.target,
                              .batch = problem.batch,
                              .kinds = no_transforms};
        return Request{ranks, {Operation::reshape, field, field}, general, options};
      })) {}

Plan::Plan(const Context& context, Element field, const HaloProblem& problem, const Options& options)
    : state_(make_state(context, [&](const ContextState* ranks) {
        const Problem general{
            .size = problem.size, .in_place = true, .batch = problem.batch, .kinds = no_transforms};
        return Request{ranks, {Operation::halo, field, field}, general, options, problem};
      })) {}

Plan::Plan(Plan&& other) noexcept = default;

Plan& Plan::operator=(Plan&& other) noexcept {
  Plan replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

Plan::~Plan() {
  if (state_ && is_inherited(*state_->resources)) leak(state_);
}

Footprint Plan::dry_run(const Context& context, Element field, Element spectrum, const Problem& problem,
                        const Options& options) {
  const ContextState& ranks = ContextState::of_real(context);
  Footprint footprint;
  ranks.communicator.agree([&] {
    Request request{&ranks, {Operation::transform, field, spectrum}, problem, options};
    request.is_dry = true;
    footprint = make_plan(request)->footprint;
  });
  return footprint;
}

PlanState& Plan::state() const {
  if (!state_) fail("this plan was moved from");
  return *state_;
}

const Problem& Plan::problem() const { return state().problem; }
Index3 Plan::spectrum_size() const { return state().placement.spectrum.size; }
const std::vector<Device>& Plan::devices() const { return state().placement.devices; }
Footprint Plan::footprint() const { return state().footprint; }
std::string Plan::describe() const { return state().description; }

std::string Plan::timings() const {
  const PlanLock plan_lock(state());
  return state().engine->timings();
}

void Plan::synchronize() const {
  const PlanLock plan_lock(state());
  state().engine->synchronize();
}

Index Plan::frequency(int axis, Index index) const {
  const planner::Task& task = state().placement.task;
  const Index3 size = spectrum_size();
  if (axis < 0 || axis >= grid_axes || index < 0 || index >= size[axis])
    fail("there is no index {} on axis {} of a spectrum of {}", index, axis, fmt::join(size, "x"));
  const std::optional<planner::FourStepSplit>& four_step = state().decision.forward.four_step;
  return task.transposes_1d && four_step ? four_step->frequency(axis, index) : task.frequency(axis, index);
}

void Plan::use_scratch(const std::vector<void*>& memory, Index bytes) {
  PlanState& plan = state();
  if (!plan.placement.borrows_scratch) fail("this plan has scratch of its own; set Problem::borrows_scratch");
  const PlanLock plan_lock(plan);
  plan.arguments.take_scratch(memory, bytes, *plan.engine);
  plan.engine->use_scratch(memory);
}

Field Plan::make(Side side, const Field* sharing) const {
  return make_field(state().resources, state().placement, side,
                    sharing == nullptr ? nullptr : &sharing->state());
}

const std::vector<Layout>& Plan::multiplier_layouts() const {
  require_multipliers(state().placement);
  return state().placement.multipliers.front().layouts;
}

Field Plan::make_multiplier(Element element) const {
  require_multipliers(state().placement);
  return make_field(state().resources, state().placement.multipliers.front(), element);
}

void Plan::run(Direction direction, const Pointers& inputs, const Pointers& outputs,
               const Pointers* streams) {
  const Side input = direction == Direction::forward ? Side::field : Side::spectrum;
  run_checked(state(), static_cast<int>(direction), input, inputs, outputs, streams);
}

void Plan::convolve(const Pointers& inputs, const Product* products, std::size_t count,
                    const Pointers* streams) {
  run_checked(state(), convolution_schedule, inputs, products, count, streams);
}

std::weak_ptr<void> graph_lifetime(Stream stream) { return find_graph_lifetime(stream); }

}  // namespace hyfft::detail
