#include "apps/bench/benchmark.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "apps/bench/signal.hpp"
#include "apps/bench/timing.hpp"

namespace app {
namespace {

struct Scales {
  hyfft::Scaling scaling;
  double forward;
  double backward;
};

Scales scales_of(const BenchRequest& request) {
  double points = 1;
  for (const Index extent : request.size) points *= static_cast<double>(extent);
  const std::map<std::string, Scales> scales{
      {"none", {hyfft::Scaling::none, 1, 1}},
      {"forward", {hyfft::Scaling::forward, 1 / points, 1}},
      {"backward", {hyfft::Scaling::backward, 1, 1 / points}},
      {"symmetric", {hyfft::Scaling::symmetric, 1 / std::sqrt(points), 1 / std::sqrt(points)}}};
  return scales.at(request.scaling);
}

/// `Operation` is a plan or a reshape, and `field` lies in its first side's layouts.
template <class Value, class Operation>
class Benchmark {
  using Real = decltype(std::real(Value{}));

 public:
  Benchmark(Operation& operation, hyfft::Field<Value> field, const BenchRequest& request)
      : plan_(operation), request_(request), field_(std::move(field)) {}

  void measure_transforms(Figures& figures) {
    auto spectrum = plan_.make_spectrum();
    fill(field_, signal_, 1);
    plan_.forward(field_, spectrum);
    const double forward = checked(
        "forward", relative_error(spectrum, plan_.make_spectrum(), modes_of(signal_), scales_.forward));

    const Signal smooth = signal_.smoothed(request_.kept, is_real);
    fill(spectrum, modes_of(smooth), 1);
    auto result = plan_.make_field();
    plan_.backward(spectrum, result);
    const double backward =
        checked("backward", relative_error(result, std::move(field_), smooth, points_ * scales_.backward));
    figures.error = std::max(forward, backward);

    field_ = plan_.make_field();
    fill(field_, signal_, 1);
    time_both_ways(figures, spectrum, result);
  }

  void measure_convolution(Figures& figures) {
    const Signal stencil = Signal::stencil(request_.size);
    const Signal smooth = signal_.smoothed(request_.kept, is_real);
    auto table = plan_.template make_multiplier<Real>();
    fill(table, modes_of(stencil), 1, 1);
    fill(field_, smooth, 1);
    auto result = plan_.make_field();
    plan_.convolve(field_, table, result);
    figures.error =
        checked("convolved", relative_error(result, plan_.make_field(), smooth.convolved_with(stencil),
                                            points_ * scales_.forward * scales_.backward));
    time(figures, result, {[&] { plan_.convolve(field_, table, result, rig_->streams()); }});
  }

  void measure_reshape(Figures& figures) {
    auto target = plan_.make_target();
    auto result = plan_.make_source();
    fill(field_, signal_, 1);
    plan_.forward(field_, target);
    plan_.backward(target, result);
    figures.error = std::max(checked("forward", relative_error(target, plan_.make_target(), signal_, 1)),
                             checked("backward", result.distance(field_) / field_.norm()));
    time_both_ways(figures, target, result);
  }

 private:
  static constexpr bool is_real = std::is_floating_point_v<Value>;

  [[nodiscard]] Signal modes_of(const Signal& signal) const {
    return signal.spectrum().pruned(request_.kept, is_real);
  }

  /// The fields of a batch are different multiples of the signal.
  template <class T>
  static void fill(hyfft::Field<T>& field, const Signal& signal, double scale, Index batch) {
    on_all_ranks([&] {
      for (std::size_t i = 0; i < field.layouts().size(); ++i) {
        std::vector<T> values = signal.sample<T>(field.layouts()[i].box, scale);
        for (Index member = 1; member < batch; ++member) {
          const std::vector<T> more =
              signal.sample<T>(field.layouts()[i].box, scale * static_cast<double>(1 + member));
          values.insert(values.end(), more.begin(), more.end());
        }
        field.upload(i, values.data());
      }
    });
  }
  template <class T>
  void fill(hyfft::Field<T>& field, const Signal& signal, double scale) const {
    fill(field, signal, scale, request_.batch);
  }

  template <class T>
  [[nodiscard]] double relative_error(const hyfft::Field<T>& result, hyfft::Field<T> expected,
                                      const Signal& signal, double scale) const {
    fill(expected, signal, scale);
    return result.distance(expected) / expected.norm();
  }

  // Backward must not feed forward, or unscaled values would overflow.
  template <class T>
  void time_both_ways(Figures& figures, hyfft::Field<T>& between, hyfft::Field<Value>& result) {
    figures.backward_seconds = time(figures, result,
                                    {[&] { plan_.forward(field_, between, rig_->streams()); },
                                     [&] { plan_.backward(between, result, rig_->streams()); }})[1];
  }

  [[nodiscard]] double checked(const char* what, double error) const {
    if (error <= (request_.precision == "f32" ? 1e-5 : 1e-13)) return error;
    fail(
        "the {} result is wrong: its relative error is {:.1e}; try HYFFT_PEER=off and HYFFT_MPI_ROUTE=staged "
        "to find the link at fault",
        what, error);
  }

  /// The seconds of each work. The first is the one that is compared with a copy and with the baseline.
  std::vector<double> time(Figures& figures, hyfft::Field<Value>& result, std::vector<Work> works) {
    const std::size_t copy_index = works.size();
    const bool has_baseline = !request_.baseline.empty();
    const int calls = request_.launch == "graph" ? calls_per_graph : 1;
    works.emplace_back([&] { copy_to(result); });
    on_all_ranks([&] {
      rig_ = make_rig(plan_.devices());
      if (has_baseline) works.push_back(is_root() ? rig_->make_baseline(baseline()) : Work([] {}));
      if (request_.launch != "graph") return;
      for (Work& work : works) work = rig_->capture(work, calls);
    });
    std::vector<double> seconds = time_in_turns(*rig_, works);
    for (double& one : seconds) one /= calls;
    figures.seconds = seconds.front();
    figures.passes = seconds.front() / seconds[copy_index];
    if (has_baseline) figures.baseline_seconds = seconds.back();
    return seconds;
  }

  [[nodiscard]] Baseline baseline() const {
    return {request_.baseline, request_.size, request_.kind == "r2c", request_.precision == "f32",
            request_.operation == "convolve"};
  }

  void copy_to(hyfft::Field<Value>& result) const {
    for (std::size_t i = 0; i < field_.layouts().size(); ++i)
      rig_->copy(i, field_.data(i), result.data(i),
                 field_.layouts()[i].box.volume() * request_.batch * Index{sizeof(Value)});
  }

  // Enough that the launch of a graph does not show in the smallest grids' times.
  static constexpr int calls_per_graph = 5;

  Operation& plan_;
  const BenchRequest& request_;
  Scales scales_ = scales_of(request_);
  double points_ = static_cast<double>(Box{{}, request_.size}.volume());
  hyfft::Field<Value> field_;
  Signal signal_ = Signal::random(request_.size, is_real);
  std::unique_ptr<Rig> rig_;
};

template <class Operation, class Problem>
Operation make_timed(const hyfft::Context& context, const Problem& problem, Figures& figures) {
  const double start = MPI_Wtime();
  Operation operation(context, problem);
  figures.plan_seconds = MPI_Wtime() - start;
  figures.footprint = operation.footprint();
  figures.description = operation.describe();
  return operation;
}

template <class Value>
Figures measure_reshape(const hyfft::Context& context, const std::string& layout,
                        const BenchRequest& request) {
  const hyfft::Problem sides = make_problem(context, request.size, false, layout.empty() ? "pencil" : layout);
  Figures figures;
  auto reshape = make_timed<hyfft::Reshape<Value>>(
      context, hyfft::ReshapeProblem{sides.size, sides.field, sides.spectrum, request.batch}, figures);
  Benchmark(reshape, reshape.make_source(), request).measure_reshape(figures);
  return figures;
}

template <class Value>
Figures measure_plan(const hyfft::Context& context, const std::string& layout, const BenchRequest& request) {
  const bool convolves = request.operation == "convolve";
  hyfft::Problem problem =
      make_problem(context, request.size, std::is_floating_point_v<Value>, layout, request.kept);
  problem.scaling = scales_of(request).scaling;
  problem.batch = request.batch;
  if (convolves) problem.multipliers = {hyfft::Multiplier::real};
  if (request.dry_run) return {hyfft::Plan<Value>::dry_run(context, problem)};

  Figures figures;
  auto plan = make_timed<hyfft::Plan<Value>>(context, problem, figures);
  Benchmark benchmark(plan, plan.make_field(), request);
  convolves ? benchmark.measure_convolution(figures) : benchmark.measure_transforms(figures);
  return figures;
}

}  // namespace

Figures measure(const hyfft::Context& context, const std::string& layout, const BenchRequest& request) {
  Figures figures;
  with_type(request.kind == "r2c", request.precision == "f32", [&]<class Value>(Value /*zero*/) {
    figures = (request.operation == "reshape" ? measure_reshape<Value> : measure_plan<Value>)(context, layout,
                                                                                              request);
  });
  return figures;
}

}  // namespace app
