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

template <class T>
void fill(hyfft::Field<T>& field, const Signal& signal, double scale) {
  on_all_ranks([&] {
    for (std::size_t i = 0; i < field.layouts().size(); ++i)
      field.upload(i, signal.sample<T>(field.layouts()[i].box, scale).data());
  });
}

template <class T>
double relative_error(const hyfft::Field<T>& result, hyfft::Field<T> expected, const Signal& signal,
                      double scale) {
  fill(expected, signal, scale);
  return result.distance(expected) / expected.norm();
}

template <class Value>
class Benchmark {
  using Real = decltype(std::real(Value{}));

 public:
  Benchmark(hyfft::Plan<Value>& plan, const BenchRequest& request) : plan_(plan), request_(request) {}

  void measure_transforms(Figures& figures) {
    const Signal modes = signal_.spectrum();
    auto spectrum = plan_.make_spectrum();
    fill(field_, signal_, 1);
    plan_.forward(field_, spectrum);
    const double forward =
        checked("forward", relative_error(spectrum, plan_.make_spectrum(), modes, scales_.forward));

    fill(spectrum, modes, 1);
    auto result = plan_.make_field();
    plan_.backward(spectrum, result);
    const double backward =
        checked("backward", relative_error(result, std::move(field_), signal_, points_ * scales_.backward));
    figures.error = std::max(forward, backward);

    field_ = plan_.make_field();
    fill(field_, signal_, 1);
    // Backward must not feed forward, or unscaled values would overflow.
    figures.backward_seconds = time(figures, result,
                                    {[&] { plan_.forward(field_, spectrum, rig_->streams()); },
                                     [&] { plan_.backward(spectrum, result, rig_->streams()); }})[1];
  }

  void measure_convolution(Figures& figures) {
    const Signal stencil = Signal::stencil(request_.size);
    auto table = plan_.template make_multiplier<Real>();
    fill(table, stencil.spectrum(), 1);
    fill(field_, signal_, 1);
    auto result = plan_.make_field();
    plan_.convolve(field_, table, result);
    figures.error =
        checked("convolved", relative_error(result, plan_.make_field(), signal_.convolved_with(stencil),
                                            points_ * scales_.forward * scales_.backward));
    time(figures, result, {[&] { plan_.convolve(field_, table, result, rig_->streams()); }});
  }

 private:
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
      rig_->copy(i, field_.data(i), result.data(i), field_.layouts()[i].box.volume() * Index{sizeof(Value)});
  }

  // Enough that the launch of a graph does not show in the smallest grids' times.
  static constexpr int calls_per_graph = 5;

  hyfft::Plan<Value>& plan_;
  const BenchRequest& request_;
  Scales scales_ = scales_of(request_);
  double points_ = static_cast<double>(Box{{}, request_.size}.volume());
  hyfft::Field<Value> field_ = plan_.make_field();
  Signal signal_ = Signal::random(request_.size, std::is_floating_point_v<Value>);
  std::unique_ptr<Rig> rig_;
};

}  // namespace

Figures measure(const hyfft::Context& context, const std::string& layout, const BenchRequest& request) {
  const bool is_real = request.kind == "r2c";
  const bool convolves = request.operation == "convolve";
  hyfft::Problem problem = make_problem(context, request.size, is_real, layout);
  problem.scaling = scales_of(request).scaling;
  if (convolves) problem.multipliers = {hyfft::Multiplier::real};

  Figures figures;
  with_type(is_real, request.precision == "f32", [&]<class Value>(Value /*zero*/) {
    if (request.dry_run) {
      figures.footprint = hyfft::Plan<Value>::dry_run(context, problem);
      return;
    }
    const double start = MPI_Wtime();
    hyfft::Plan<Value> plan(context, problem);
    figures.plan_seconds = MPI_Wtime() - start;
    figures.footprint = plan.footprint();
    figures.description = plan.describe();
    Benchmark<Value> benchmark(plan, request);
    convolves ? benchmark.measure_convolution(figures) : benchmark.measure_transforms(figures);
  });
  return figures;
}

}  // namespace app
