// hyfft bench
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "apps/bench/signal.hpp"
#include "apps/bench/suites.hpp"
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
  Benchmark(hyfft::Plan<Value> plan, const BenchRequest& request)
      : request_(request),
        plan_(std::move(plan)),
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

struct Result {
  Json report;
  std::string text;
};

Result run_case(const hyfft::Context& context, const Common& common, const BenchRequest& request) {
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
      const double start = MPI_Wtime();
      hyfft::Plan<Value> plan(context, problem);
      report["plan_seconds"] = MPI_Wtime() - start;
      Benchmark<Value> benchmark(std::move(plan), request);
      footprint = benchmark.plan().footprint();
      report["error"] = benchmark.check();
      report.update(benchmark.time());
      text += benchmark.plan().describe() + summarise(report, request);
    }
    report.update(
        {{"workspace_bytes", footprint.workspace_bytes}, {"exchanged_bytes", footprint.exchanged_bytes}});
  });
  return {report, text};
}

void run_suite(const hyfft::Context& context, const Common& common, const BenchRequest& request) {
  const bool has_baseline = !request.baseline.empty();
  const auto print_row = [&](const std::string& row) { print(common.json ? "" : row + '\n'); };
  print_row(fmt::format("{:24}{:>10}{:>8}{:>13}{:>9}{:>10}", "case", "forward/us", "passes", "backward/us",
                        "error", "plan/s") +
            (has_baseline ? fmt::format("{:>12}{:>7}", request.baseline + "/us", "ratio") : ""));
  Json cases = Json::array();
  double logarithms = 0;
  for (const BenchRequest& one : list_suite(request)) {
    cases.push_back(run_case(context, common, one).report);
    const auto figure = [&](const char* key) { return cases.back()[key].get<double>(); };
    std::string row =
        fmt::format("{} {} {:16}{:10.1f}{:8.2f}{:13.1f}{:9.1e}{:10.3f}", one.kind, one.precision,
                    fmt::format("{}", fmt::join(one.size, "x")), 1e6 * figure("seconds"), figure("passes"),
                    1e6 * figure("backward_seconds"), figure("error"), figure("plan_seconds"));
    if (has_baseline) {
      const double ratio = figure("baseline_seconds") / figure("seconds");
      logarithms += std::log(ratio);
      row += fmt::format("{:12.1f}{:7.2f}", 1e6 * figure("baseline_seconds"), ratio);
    }
    print_row(row);
  }
  const double mean = std::exp(logarithms / static_cast<double>(cases.size()));
  if (has_baseline) print_row(fmt::format("geometric mean of the ratios: {:.2f}", mean));
  if (common.json)
    print(Json{{"suite", request.suite}, {"cases", cases}, {"mean_ratio", has_baseline ? Json(mean) : Json()}}
              .dump() +
          '\n');
}

}  // namespace

void bench(const Common& common, const BenchRequest& request) {
  const hyfft::Context context(MPI_COMM_WORLD);
  if (!request.suite.empty()) {
    run_suite(context, common, request);
    return;
  }
  const Result result = run_case(context, common, request);
  print(common.json ? result.report.dump() + '\n' : result.text);
}

}  // namespace app
