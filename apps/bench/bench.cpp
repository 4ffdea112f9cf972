// hyfft bench: which cases to run, and how their figures are reported.
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/bench/benchmark.hpp"
#include "apps/bench/suites.hpp"
#include "apps/commands.hpp"
#include "apps/common.hpp"

namespace app {
namespace {

using Json = nlohmann::ordered_json;

bool is_on_gpus(const hyfft::Context& context) {
  return context.devices().front().kind == hyfft::Device::Kind::cuda;
}

BenchRequest with_defaults(BenchRequest request, const hyfft::Context& context) {
  if (request.operation.empty()) request.operation = request.suite == "pme" ? "convolve" : "fft";
  const bool reshapes = request.operation == "reshape";
  if (!request.baseline.empty() && (reshapes || request.batch > 1))
    fail("--vs times the transforms of one field; drop it, or --batch and --op reshape");
  if (reshapes && (request.kept != Index3{} || request.scaling != "none" || request.dry_run))
    fail("--op reshape takes none of --kept, --scaling and --dry-run");
  const bool can_capture = context.ranks() == 1 && context.devices().size() == 1 && is_on_gpus(context);
  if (request.launch.empty()) request.launch = can_capture ? "graph" : "stream";
  if (request.launch == "graph" && !can_capture)
    fail("--launch graph needs one rank with one GPU part; use --launch stream, or set HYFFT_DEVICES=0");
  return request;
}

Json to_json(const Figures& figures, const BenchRequest& request, const hyfft::Context& context) {
  const auto or_null = [](const std::optional<double>& figure) { return figure ? Json(*figure) : Json(); };
  return {{"size", request.size},
          {"batch", request.batch},
          {"kind", request.kind},
          {"precision", request.precision},
          {"op", request.operation},
          {"device", is_on_gpus(context) ? "cuda" : "host"},
          {"launch", request.launch},
          {"seconds", or_null(figures.seconds)},
          {"backward_seconds", or_null(figures.backward_seconds)},
          {"baseline_seconds", or_null(figures.baseline_seconds)},
          {"passes", or_null(figures.passes)},
          {"error", or_null(figures.error)},
          {"plan_seconds", or_null(figures.plan_seconds)},
          {"workspace_bytes", figures.footprint.workspace_bytes},
          {"exchanged_bytes", figures.footprint.exchanged_bytes}};
}

/// What `Figures::seconds` is the time of.
const char* timed_call(const BenchRequest& request) {
  return request.operation == "convolve" ? "convolve" : "forward";
}

std::string describe_launch(const BenchRequest& request) {
  return request.launch == "graph" ? "all calls are replayed from CUDA graphs\n"
                                   : "all calls are launched one by one\n";
}

std::string summarise(const Figures& figures, const BenchRequest& request) {
  if (request.dry_run) {
    return fmt::format("{} bytes of workspace on the largest part; {} bytes exchanged\n",
                       figures.footprint.workspace_bytes, figures.footprint.exchanged_bytes);
  }
  const double seconds = figures.seconds.value();
  std::string text = fmt::format("{}{}relative error {:.1e}\n{:8} {:.4f} ms ({:.1f} passes over the grid)\n",
                                 figures.description, describe_launch(request), figures.error.value(),
                                 timed_call(request), 1e3 * seconds, figures.passes.value());
  if (figures.backward_seconds) text += fmt::format("backward {:.4f} ms\n", 1e3 * *figures.backward_seconds);
  if (const std::optional<double> baseline = figures.baseline_seconds) {
    text += fmt::format("{:8} {:.4f} ms ({}, on the undivided grid); hyfft is {:.2f} times as fast\n",
                        request.baseline, 1e3 * *baseline, timed_call(request), *baseline / seconds);
  }
  return text;
}

std::string table_heading(const BenchRequest& request) {
  std::string text = fmt::format("{:24}{:>9}/us{:>8}", "case", timed_call(request), "passes");
  if (request.operation != "convolve") text += fmt::format("{:>13}", "backward/us");
  text += fmt::format("{:>9}{:>10}", "error", "plan/s");
  if (!request.baseline.empty()) text += fmt::format("{:>9}/us{:>7}", request.baseline, "ratio");
  return text + '\n';
}

std::string table_row(const Figures& figures, const BenchRequest& request) {
  const double seconds = figures.seconds.value();
  std::string text =
      fmt::format("{} {} {:16}{:12.1f}{:8.2f}", request.kind, request.precision,
                  fmt::to_string(fmt::join(request.size, "x")), 1e6 * seconds, figures.passes.value());
  if (figures.backward_seconds) text += fmt::format("{:13.1f}", 1e6 * *figures.backward_seconds);
  text += fmt::format("{:9.1e}{:10.3f}", figures.error.value(), figures.plan_seconds.value());
  if (const std::optional<double> baseline = figures.baseline_seconds)
    text += fmt::format("{:12.1f}{:7.2f}", 1e6 * *baseline, *baseline / seconds);
  return text + '\n';
}

void run_suite(const hyfft::Context& context, const Common& common, const BenchRequest& request) {
  if (!common.json) print(describe_launch(request) + table_heading(request));
  Json cases = Json::array();
  double logarithms = 0;
  for (const BenchRequest& one : list_suite(request)) {
    const Figures figures = measure(context, common.layout, one);
    cases.push_back(to_json(figures, one, context));
    if (figures.baseline_seconds) logarithms += std::log(*figures.baseline_seconds / figures.seconds.value());
    if (!common.json) print(table_row(figures, one));
  }
  const bool has_baseline = !request.baseline.empty();
  const double mean = std::exp(logarithms / static_cast<double>(cases.size()));
  if (common.json) {
    const Json report{
        {"suite", request.suite}, {"cases", cases}, {"mean_ratio", has_baseline ? Json(mean) : Json()}};
    print(report.dump() + '\n');
  } else if (has_baseline) {
    print(fmt::format("geometric mean of the ratios: {:.2f}\n", mean));
  }
}

}  // namespace

void bench(const Common& common, const BenchRequest& given) {
  const hyfft::Context context(MPI_COMM_WORLD);
  const BenchRequest request = with_defaults(given, context);
  if (!request.suite.empty()) {
    run_suite(context, common, request);
    return;
  }
  const Figures figures = measure(context, common.layout, request);
  print(common.json ? to_json(figures, request, context).dump() + '\n'
                    : (is_on_gpus(context) ? "on GPUs: " : "on host parts: ") + summarise(figures, request));
}

}  // namespace app
