// The benchmark of transforms and convolutions. To time them, it holds no more than three arrays of the
// grid's size at once.
#include <algorithm>
#include <cmath>
#include <map>

#include "apps/bench/cases/case.hpp"
#include "apps/bench/reference/filler.hpp"
#include "apps/bench/reference/reference.hpp"
#include "apps/common/layouts.hpp"

namespace app {
namespace {

/// A scaling, and the powers of `Reference::period` by which it divides each direction.
struct ScalingPowers {
  hyfft::Scaling name;
  double forward_power;
  double backward_power;
};

ScalingPowers scaling_of(const BenchRequest& request) {
  const std::map<std::string, ScalingPowers> scalings{{"none", {hyfft::Scaling::none, 0, 0}},
                                                      {"forward", {hyfft::Scaling::forward, 1, 0}},
                                                      {"backward", {hyfft::Scaling::backward, 0, 1}},
                                                      {"symmetric", {hyfft::Scaling::symmetric, 0.5, 0.5}}};
  return scalings.at(request.scaling);
}

hyfft::Problem problem_of(const hyfft::Context& context, const BenchRequest& request) {
  hyfft::Problem problem = make_problem(context, request.grid(), request.layout);
  problem.scaling = scaling_of(request).name;
  problem.in_place = request.in_place;
  problem.batch = request.batch;
  problem.wire = request.wire_format();
  problem.computing_parts = request.computing_parts.value();
  problem.workspace_limit = request.workspace_limit;
  problem.transposes_1d = request.is_transposed;
  if (request.is_transposed) problem.spectrum.clear();
  if (request.operation == "convolve") problem.multipliers = {hyfft::Multiplier::real};
  return problem;
}

template <class Value, class Mode>
class PlanCase {
 public:
  PlanCase(const Case::Setup& setup, const hyfft::Problem& problem)
      : request_(setup.request),
        run_mode_(setup.run_mode),
        case_(setup),
        plan_(case_.make<hyfft::Plan<Value, Mode>>(problem)) {}

  Figures measure_transforms() {
    auto field = plan_.make_field();
    auto spectrum = plan_.make_spectrum();
    filler_.fill(field, reference_.field(), request_.batch);
    filler_.fill(spectrum, as_stored(reference_.spectrum()).scaled(forward_scale_), request_.batch);
    check_forward(field, spectrum);

    // Use other values, or stale data that the forward call left in the plan's buffers could pass the check.
    constexpr double factor = -0.7;
    filler_.fill(spectrum, as_stored(reference_.spectrum()).scaled(factor * forward_scale_), request_.batch);
    auto result = plan_.make_field();
    plan_.backward(spectrum, result);
    filler_.fill(field, reference_.round_trip().scaled(factor * both_scales_), request_.batch);
    case_.check("backward", result, field);
    if (run_mode_ == RunMode::repeat) return repeat_transforms(field, result);

    // The backward call must not write the forward call's input, or unscaled values would overflow.
    return case_.finish(plan_,
                        {.forward = [&] { plan_.forward(field, spectrum, case_.harness().streams()); },
                         .backward = [&] { plan_.backward(spectrum, result, case_.harness().streams()); },
                         .copy = case_.plain_copy(field, result)});
  }

  Figures measure_convolution() {
    auto field = plan_.make_field();
    auto table = plan_.template make_multiplier<decltype(std::real(Value{}))>();
    auto result = plan_.make_field();
    filler_.fill(field, reference_.field(), request_.batch);
    filler_.fill(table, as_stored(reference_.multiplier()), 1);
    plan_.convolve(field, table, result);
    filler_.fill(field, reference_.convolved().scaled(both_scales_), request_.batch);
    case_.check("convolved", result, field);
    if (run_mode_ == RunMode::repeat) return repeat_convolution(field, result, table);

    return case_.finish(plan_,
                        {.forward = [&] { plan_.convolve(field, table, result, case_.harness().streams()); },
                         .copy = case_.plain_copy(field, result)});
  }

 private:
  void check_forward(const hyfft::Field<Value>& field, const hyfft::Field<Mode>& expected) {
    auto result = plan_.make_spectrum();
    plan_.forward(field, result);
    case_.check("forward", result, expected);
  }

  Figures repeat_transforms(hyfft::Field<Value>& first, hyfft::Field<Value>& second) {
    fill_apart(first, second);
    const auto spectra = repeat(
        "forward", first, second, [&] { return plan_.make_spectrum(); },
        [&](const auto& input, auto& output) { plan_.forward(input, output, case_.harness().streams()); });
    repeat(
        "backward", spectra[0], spectra[1], [&] { return plan_.make_field(); },
        [&](const auto& input, auto& output) { plan_.backward(input, output, case_.harness().streams()); });
    return case_.figures();
  }

  template <class Table>
  Figures repeat_convolution(hyfft::Field<Value>& first, hyfft::Field<Value>& second, const Table& table) {
    fill_apart(first, second);
    repeat(
        "convolved", first, second, [&] { return plan_.make_field(); },
        [&](const auto& input, auto& output) {
          plan_.convolve(input, table, output, case_.harness().streams());
        });
    return case_.figures();
  }

  // Gives the two inputs different values, so that what one call leaves in a communication buffer is wrong
  // for the next.
  void fill_apart(hyfft::Field<Value>& first, hyfft::Field<Value>& second) {
    filler_.fill(first, reference_.field().scaled(1.3), request_.batch);
    filler_.fill(second, reference_.field().scaled(-0.4), request_.batch);
  }

  /// Calls with the two inputs alternately, and throws unless each always gives the same result. Only the
  /// first call with each input is waited for before the next starts. Returns the outputs.
  template <class Input, class Make, class Call>
  auto repeat(const char* what, const Input& first, const Input& second, Make make_output, Call call) {
    constexpr int calls = 8;
    std::vector<decltype(make_output())> outputs;
    std::generate_n(std::back_inserter(outputs), calls, make_output);
    for (int i = 0; i < calls; ++i) {
      call(i % 2 == 0 ? first : second, outputs[i]);
      if (i < 2 || i == calls - 1) case_.harness().synchronize();
    }
    for (int i = 2; i < calls; ++i) {
      if (outputs[i].distance(outputs[i % 2]) != 0)
        throw WrongResult(fmt::format("the {} result changes from call to call", what));
    }
    return outputs;
  }

  [[nodiscard]] Signal as_stored(const Signal& modes) const {
    if (!request_.is_transposed) return modes;
    const Index3& size = plan_.problem().size;
    const auto long_axis = static_cast<int>(std::ranges::max_element(size) - size.begin());
    return modes.transposed(long_axis, plan_.spectrum_size()[1]);
  }

  const BenchRequest& request_;
  RunMode run_mode_;
  Case case_;
  hyfft::Plan<Value, Mode> plan_;
  Reference reference_{request_.grid()};
  Filler filler_{case_.ranks()};
  double forward_scale_ = std::pow(reference_.period(), -scaling_of(request_).forward_power);
  double both_scales_ = forward_scale_ * std::pow(reference_.period(), -scaling_of(request_).backward_power);
};

template <class Value, class Mode>
Figures run_plan_case(const Case::Setup& setup) {
  using Plan = hyfft::Plan<Value, Mode>;
  const auto& [team, request, run_mode] = setup;
  const hyfft::Problem problem = problem_of(team.context, request);
  if (!request.machine.empty()) return {.prediction = Plan::predict(team.context, problem)};
  if (request.dry_run) return {.footprint = Plan::dry_run(team.context, problem)};
  if (run_mode == RunMode::plan) {
    Case one(setup);
    one.make<Plan>(problem);
    return one.figures();
  }
  PlanCase<Value, Mode> one(setup, problem);
  return request.operation == "convolve" ? one.measure_convolution() : one.measure_transforms();
}

}  // namespace

Figures measure_plan(const Case::Setup& setup) {
  return with_types(setup.request.grid(), setup.request.is_single(),
                    [&]<class Value, class Mode>(Value /*zero*/, Mode /*zero*/) {
                      return run_plan_case<Value, Mode>(setup);
                    });
}

}  // namespace app
