#include "apps/bench/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace app {
namespace {

/// Names the calls whose times `Figures::seconds` and `backward_seconds` are.
std::pair<std::string, std::string> names_of_calls(const BenchRequest& request) {
  if (request.operation == "convolve") return {"convolve", ""};
  if (request.operation == "pme") return {"solve", ""};
  if (request.operation == "atoms") return {"step", ""};
  if (request.operation == "halo") return {"fill", "add"};
  return {"forward", "backward"};
}

/// Lists the ways in which the baseline does other work than hyfft.
std::vector<std::string> baseline_differences(const BenchRequest& request) {
  std::vector<std::string> differences;
  if (!request.has_rival_library()) return differences;
  const Grid grid = request.grid();
  if (std::ranges::any_of(request.axes.kinds, [](const std::string& kind) { return kind != "fourier"; }))
    differences.emplace_back("does a Fourier transform on every axis");
  if (grid.is_real && grid.halved_axis != 2) differences.emplace_back("halves the last axis");
  if (grid.spectrum_size() != grid.unpruned_size()) differences.emplace_back("keeps all modes");
  if (grid.field_size() != grid.size) differences.emplace_back("has a field that fills the grid");
  if (request.is_transposed) differences.emplace_back("gives the modes in natural order");
  if (request.scaling != "none") differences.emplace_back("does not scale");
  return differences;
}

std::string describe_baseline(const BenchRequest& request) {
  const std::vector<std::string> differences = baseline_differences(request);
  if (differences.empty()) return {};
  return fmt::format("unlike hyfft here, {} {}\n", request.baseline, fmt::join(differences, ", and "));
}

std::string compare_with_baseline(const Figures& figures, const BenchRequest& request) {
  if (request.baseline.empty()) return {};
  if (!figures.baseline_seconds)
    return "exchange: MPI carries nothing here; between the ranks of a node, it does with "
           "HYFFT_IPC_RANKS=1\n";
  const std::string call = names_of_calls(request).first;
  const double baseline = *figures.baseline_seconds;
  const double seconds = figures.seconds.value();
  if (!request.has_rival_library()) {
    return fmt::format("exchange {:.4f} ms (the same bytes by bare MPI); {} takes {:.2f} times as long\n",
                       1e3 * baseline, call, seconds / baseline);
  }
  return fmt::format("{:8} {:.4f} ms ({}, on the undivided grid); hyfft is {:.2f} times as fast\n",
                     request.baseline, 1e3 * baseline, call, baseline / seconds);
}

std::string describe_hiding(const Json& timings) {
  std::string text;
  if (const Json& fraction = timings["hidden_fraction"]; !fraction.is_null()) {
    text =
        fmt::format("copies and messages: {:.0f} % hidden behind transforms ({:.4f} ms), {:.4f} ms exposed\n",
                    100 * fraction.get<double>(), 1e3 * timings["hidden_seconds"].get<double>(),
                    1e3 * timings["exposed_seconds"].get<double>());
  }
  if (timings["bytes"]["fused"] == 0) return text;
  return text +
         "what transforms move between peers is in their own time, and is neither hidden nor exposed\n";
}

std::string tabulate_timings(const Json& timings, const std::string& call) {
  std::string text = fmt::format("\none {} with its steps timed: {:.4f} ms\n{:24}{:>14}{:>14}{:>14}\n", call,
                                 1e3 * timings["seconds"].get<double>(), "slowest part/ms", "transforming",
                                 "copying", "messages");
  for (std::size_t stage = 0; stage < timings["stages"].size(); ++stage) {
    text += fmt::format("  stage {:<16}", stage);
    for (const char* work : {"transform_seconds", "copy_seconds", "message_seconds"})
      text += fmt::format("{:14.4f}", 1e3 * timings["stages"][stage][work].get<double>());
    text += '\n';
  }
  if (timings.contains("phase_seconds")) {
    for (const auto& [phase, seconds] : timings["phase_seconds"].items())
      text += fmt::format("  {:22}{:14.4f}\n", phase, 1e3 * seconds.get<double>());
  }
  text += fmt::format("{:24}{:>14}{:>14}\n", "bytes", "all ranks", "busiest rank");
  for (const auto& [link, name] : {std::pair{"device", "within a device"},
                                   {"peer", "between peers"},
                                   {"fused", "  by transforms"},
                                   {"host", "host staging"},
                                   {"network", "network"}}) {
    text += fmt::format("  {:22}{:14}{:14}\n", name, timings["bytes"][link].get<Index>(),
                        timings["busiest_rank_bytes"][link].get<Index>());
  }
  return text + describe_hiding(timings);
}

std::string describe_launch(const BenchRequest& request) {
  return request.launch == "graph" ? "all calls are replayed from CUDA graphs\n"
                                   : "all calls are launched one by one\n";
}

std::string tabulate_launches(const Json& launches) {
  const auto word = [](const Json& value) { return value.is_null() ? "-" : value.get<std::string>(); };
  std::string text = fmt::format("ways to launch it\n{:>16}{:>10}{:>9}{:>15}{:>12}\n", "ranks per node",
                                 "exchange", "route", "network cards", "time/ms");
  for (const Json& launch : launches) {
    text += fmt::format("{:16}{:>10}{:>9}{:15}{:12.4f}\n", launch["ranks_per_node"].get<int>(),
                        word(launch["exchange"]), word(launch["route"]), launch["cards"].get<int>(),
                        1e3 * launch["seconds"].get<double>());
  }
  return text;
}

std::string summarise_prediction(const Json& prediction, const BenchRequest& request) {
  const auto count = [&](const char* key) { return prediction[key].get<Index>(); };
  const auto gigabytes = [&](const char* key) {
    return fmt::format("{:.4g} GB", 1e-9 * prediction[key].get<double>());
  };
  std::string text =
      fmt::format("predicted, not measured, for {} GPU(s) on {} node(s), with {} rank(s) per node\n",
                  count("gpus"), count("nodes"), count("ranks_per_node"));
  for (std::size_t i = 0; i < prediction["stages"].size(); ++i)
    text += fmt::format("  stage {}: {}\n", i, prediction["stages"][i].get<std::string>());
  text += fmt::format("{:8} {:.4f} ms\n", names_of_calls(request).first,
                      1e3 * prediction["seconds"].get<double>());
  text +=
      fmt::format("traffic  {} between GPUs in a transform; a call sends {} from a node, in {} messages\n",
                  gigabytes("exchanged_bytes"), gigabytes("network_bytes"), count("messages"));
  text += fmt::format("memory   {} of a GPU's {}{}; the workspace is {}\n", gigabytes("memory_bytes"),
                      gigabytes("capacity_bytes"),
                      count("memory_bytes") > count("capacity_bytes") ? ", SO IT DOES NOT FIT" : "",
                      gigabytes("workspace_bytes"));
  return text + tabulate_launches(prediction["launches"]);
}

}  // namespace

Json describe_request(const BenchRequest& request, bool is_on_gpus) {
  return {{"size", request.size},
          {"batch", request.batch},
          {"kind", request.kind},
          {"precision", request.precision},
          {"kinds", or_null(request.axes.kinds)},
          {"halved_axis", or_null(request.axes.halved_axis)},
          {"kept", or_null(request.axes.kept)},
          {"support", or_null(request.axes.support)},
          {"transposed", request.is_transposed},
          {"scaling", request.scaling},
          {"wire", request.wire},
          {"layout", or_null(request.layout)},
          {"op", request.operation},
          {"sums", request.has_sums},
          {"atoms", or_null(request.atoms)},
          {"order", or_null(request.order)},
          {"arrangement", or_null(request.arrangement)},
          {"width", or_null(request.width)},
          {"computing_parts", request.computing_parts == 0 ? Json("auto") : or_null(request.computing_parts)},
          {"device", is_on_gpus ? "cuda" : "host"}};
}

Json to_json(const Figures& figures, const BenchRequest& request, bool is_on_gpus) {
  Json json = describe_request(request, is_on_gpus);
  json.update({{"launch", request.launch},
               {"seconds", or_null(figures.seconds)},
               {"backward_seconds", or_null(figures.backward_seconds)},
               {"baseline_seconds", or_null(figures.baseline_seconds)},
               {"baseline_differences", baseline_differences(request)},
               {"passes", or_null(figures.passes)},
               {"error", or_null(figures.error)},
               {"plan_seconds", or_null(figures.plan_seconds)},
               {"workspace_bytes", figures.footprint.workspace_bytes},
               {"exchanged_bytes", figures.footprint.exchanged_bytes},
               {"timings", figures.timings.empty() ? Json() : Json::parse(figures.timings)},
               {"predicted", !figures.prediction.empty()}});
  if (!figures.prediction.empty()) json.update(Json::parse(figures.prediction));
  return json;
}

std::string summarise(const Figures& figures, const BenchRequest& request, bool is_on_gpus) {
  if (!figures.prediction.empty()) return summarise_prediction(Json::parse(figures.prediction), request);
  std::string text = is_on_gpus ? "on GPUs: " : "on host parts: ";
  if (request.dry_run) {
    return text + fmt::format("{} bytes of workspace on the largest part; {} bytes exchanged\n",
                              figures.footprint.workspace_bytes, figures.footprint.exchanged_bytes);
  }
  const auto [there, back] = names_of_calls(request);
  const double seconds = figures.seconds.value();
  text += fmt::format("{}{}relative error {:.1e}\n{:8} {:.4f} ms ({:.1f} passes over the grid)\n",
                      figures.description, describe_launch(request), figures.error.value(), there,
                      1e3 * seconds, figures.passes.value());
  if (figures.backward_seconds)
    text += fmt::format("{:8} {:.4f} ms\n", back, 1e3 * *figures.backward_seconds);
  text += compare_with_baseline(figures, request) + describe_baseline(request);
  return figures.timings.empty() ? text : text + tabulate_timings(Json::parse(figures.timings), there);
}

std::string table_heading(const BenchRequest& request) {
  const auto [there, back] = names_of_calls(request);
  std::string text = describe_launch(request) + describe_baseline(request) +
                     fmt::format("{:24}{:>9}/us{:>8}", "case", there, "passes");
  if (!back.empty()) text += fmt::format("{:>10}/us", back);
  text += fmt::format("{:>9}{:>10}", "error", "plan/s");
  if (request.atoms) text += fmt::format("{:>10}{:>7}", "atoms", "order");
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
  if (request.atoms) text += fmt::format("{:10}{:7}", *request.atoms, request.order.value());
  if (const std::optional<double> baseline = figures.baseline_seconds)
    text += fmt::format("{:12.1f}{:7.2f}", 1e6 * *baseline, *baseline / seconds);
  return text + '\n';
}

}  // namespace app
