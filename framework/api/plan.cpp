#include <hyfft/plan.hpp>
#include <utility>

#include "base/fail.hpp"
#include "comm/bootstrap/leak.hpp"
#include "framework/setup/field_state.hpp"
#include "framework/setup/inherited.hpp"
#include "framework/setup/plan_state.hpp"
#include "framework/setup/prediction.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft::detail {
namespace {

template <class... Given>
void run_checked(PlanState& plan, int schedule, const Given&... given) {
  const PlanLock plan_lock(plan);
  plan.engine->run(schedule,
                   checked(plan, [&](ArgumentChecker& arguments) { return arguments.check(given...); }));
}

// Collective.
template <class... Given>
std::unique_ptr<PlanState> make_state(const ContextState& context, const Given&... given) {
  std::unique_ptr<PlanState> state;
  context.communicator.agree([&] {
    state = prepare(context, given...);
    allocate(*state);
  });
  return state;
}

}  // namespace

Plan::Plan(const Context& context, Element field, Element spectrum, const Problem& problem,
           const Options& options)
    : state_(make_state(ContextState::of_real(context), field, spectrum, problem, options)) {}

Plan::Plan(const Context& context, Element field, const ReshapeProblem& problem, const Options& options)
    : state_(make_state(ContextState::of_real(context), field, problem, options)) {}

Plan::Plan(const Context& context, Element field, const HaloProblem& problem, const Options& options)
    : state_(make_state(ContextState::of_real(context), field, problem, options)) {}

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
    footprint = prepare(request)->footprint;
  });
  return footprint;
}

std::string Plan::predict(const Context& context, Element field, Element spectrum, const Problem& problem,
                          const Options& options) {
  return detail::predict(ContextState::of(context), {Operation::transform, field, spectrum}, problem,
                         options);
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

Index Plan::frequency(int axis, Index index) const { return state().placement.frequency(axis, index); }

void Plan::use_scratch(const std::vector<void*>& memory, Index bytes) {
  PlanState& plan = state();
  if (!plan.placement.borrows_scratch) fail("this plan has scratch of its own; set Problem::borrows_scratch");
  const PlanLock plan_lock(plan);
  plan.arguments->take_scratch(memory, bytes, *plan.engine);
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
