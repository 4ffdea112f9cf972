// hyfft bench
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "apps/bench/signal.hpp"
#include "apps/bench/timing.hpp"
#include "apps/commands.hpp"

namespace app {
namespace {

using Json = nlohmann::ordered_json;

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
 public:
  Benchmark(const hyfft::Context& context, const hyfft::Problem& problem, const BenchRequest& request)
      : request_(request),
        plan_(context, problem),
        field_(plan_.make_field()),
        spectrum_(plan_.make_spectrum()) {}

  [[nodiscard]] const hyfft::Plan<Value>& plan() const { return plan_; }

  /// The larger of the two directions' relative L2 errors. Throws if it is more than rounding.
  double check() {
    const Scales scales = scales_of(request_);
    const Signal signal = Signal::random(request_.size, std::is_floating_point_v<Value>);
    const Signal modes = signal.spectrum();
    fill(field_, signal, 1);
    plan_.forward(field_, spectrum_);
    const double forward = relative_error(spectrum_, plan_.make_spectrum(), modes, scales.forward);

    const auto points = static_cast<double>(Box{{}, request_.size}.volume());
    fill(spectrum_, modes, 1);
    field_ = plan_.make_field();  // so that a backward transform that writes nothing cannot pass
    plan_.backward(spectrum_, field_);
    const double backward = relative_error(field_, plan_.make_field(), signal, points * scales.backward);

    const double limit = request_.precision == "f32" ? 1e-5 : 1e-13;
    if (forward <= limit && backward <= limit) return std::max(forward, backward);
    fail(
        "the result is wrong: its relative error is {:.1e} forward and {:.1e} backward; try HYFFT_PEER=off "
        "and "
        "HYFFT_MPI_ROUTE=staged to find the link at fault",
        forward, backward);
  }

  Json time() {
    std::unique_ptr<Rig> rig;
    Work baseline = [] {};
    on_all_ranks([&] {
      rig = make_rig(plan_.devices());
      if (request_.baseline.empty() || !is_root()) return;
      baseline = rig->make_baseline(
          {request_.baseline, request_.size, request_.kind == "r2c", request_.precision == "f32"});
    });
    auto result = plan_.make_field();  // backward must not feed forward, or unscaled values would overflow
    const std::vector<double> seconds =
        time_in_turns(*rig, {[&] { plan_.forward(field_, spectrum_, rig->streams()); },
                             [&] { plan_.backward(spectrum_, result, rig->streams()); },
                             [&] { copy(*rig, result); }, baseline});
    return {{"seconds", seconds[0]},
            {"backward_seconds", seconds[1]},
            {"passes", seconds[0] / seconds[2]},
            {"baseline_seconds", request_.baseline.empty() ? Json() : Json(seconds[3])}};
  }

 private:
  void copy(const Rig& rig, hyfft::Field<Value>& to) const {
    for (std::size_t i = 0; i < field_.layouts().size(); ++i) {
      rig.copy(i, field_.data(i), to.data(i), field_.layouts()[i].box.volume() * Index{sizeof(Value)});
    }
  }

  const BenchRequest& request_;
  hyfft::Plan<Value> plan_;
  hyfft::Field<Value> field_;
  decltype(plan_.make_spectrum()) spectrum_;
};

std::string summarise(const Json& report, const BenchRequest& request) {
  const auto milliseconds = [&](const char* key) { return 1e3 * report[key].get<double>(); };
  std::string text = fmt::format(
      "relative error {:.1e}\nforward  {:.4f} ms ({:.1f} passes over the grid)\nbackward {:.4f} ms\n",
      report["error"].get<double>(), milliseconds("seconds"), report["passes"].get<double>(),
      milliseconds("backward_seconds"));
  if (request.baseline.empty()) return text;
  return text + fmt::format("{:8} {:.4f} ms forward on the undivided grid; hyfft is {:.2f} times as fast\n",
                            request.baseline, milliseconds("baseline_seconds"),
                            milliseconds("baseline_seconds") / milliseconds("seconds"));
}

}  // namespace

void bench(const Common& common, const BenchRequest& request) {
  const hyfft::Context context(MPI_COMM_WORLD);
  const bool is_real = request.kind == "r2c";
  hyfft::Problem problem = make_problem(context, request.size, is_real, common.layout);
  problem.scaling = scales_of(request).scaling;

  const bool is_gpu = context.devices().front().kind == hyfft::Device::Kind::cuda;
  Json report{{"size", request.size},
              {"kind", request.kind},
              {"precision", request.precision},
              {"device", is_gpu ? "cuda" : "host"},
              {"seconds", nullptr},
              {"backward_seconds", nullptr},
              {"baseline_seconds", nullptr},
              {"passes", nullptr},
              {"error", nullptr}};
  std::string text = is_gpu ? "on GPUs: " : "on host parts: ";
  with_type(is_real, request.precision == "f32", [&]<class Value>(Value /*zero*/) {
    hyfft::Footprint footprint;
    if (request.dry_run) {
      footprint = hyfft::Plan<Value>::dry_run(context, problem);
      text += fmt::format("{} bytes of workspace on the largest part; {} bytes exchanged\n",
                          footprint.workspace_bytes, footprint.exchanged_bytes);
    } else {
      Benchmark<Value> benchmark(context, problem, request);
      footprint = benchmark.plan().footprint();
      report["error"] = benchmark.check();
      report.update(benchmark.time());
      text += benchmark.plan().describe() + summarise(report, request);
    }
    report.update(
        {{"workspace_bytes", footprint.workspace_bytes}, {"exchanged_bytes", footprint.exchanged_bytes}});
  });
  print(common.json ? report.dump() + '\n' : text);
}

}  // namespace app
