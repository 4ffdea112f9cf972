// The command `hyfft bench`: checks its flags, and runs one case or a suite of them.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/bench/measure.hpp"
#include "apps/bench/report.hpp"
#include "apps/bench/scaling.hpp"
#include "apps/bench/suites.hpp"

namespace app {
namespace {

void run_suite(const Team& team, const Common& common, const BenchRequest& request) {
  if (!common.json) print(table_heading(request));
  Json cases = Json::array();
  std::vector<double> logarithms;
  for (const BenchRequest& one : list_suite(request)) {
    const Figures figures = measure(team, one);
    cases.push_back(to_json(figures, one, is_on_gpus(team.context)));
    if (figures.baseline_seconds)
      logarithms.push_back(std::log(*figures.baseline_seconds / figures.seconds.value()));
    if (!common.json) print(table_row(figures, one));
  }
  std::optional<double> mean;
  if (!logarithms.empty())
    mean =
        std::exp(std::reduce(logarithms.begin(), logarithms.end()) / static_cast<double>(logarithms.size()));
  if (common.json) {
    print(Json{{"suite", request.suite}, {"cases", cases}, {"mean_ratio", or_null(mean)}}.dump() + '\n');
  } else if (mean) {
    print(fmt::format("geometric mean of the ratios: {:.2f}\n", *mean));
  }
}

void check_scaling_usage(const BenchRequest& request) {
  const bool is_weak = request.suite == "weak";
  const std::initializer_list<std::pair<const char*, bool>> flags_that_do_not_scale{
      {"--computing-parts", request.computing_parts.has_value()},
      {"--launch", request.launch == "graph"},
      {"--vs", !request.baseline.empty()},
      {"--kept", is_weak && !request.axes.kept.empty()},
      {"--support", is_weak && !request.axes.support.empty()},
      {"--op pme", is_weak && request.operation == "pme"}};
  for (const auto& [flag, is_given] : flags_that_do_not_scale) {
    if (is_given) fail("--suite {} takes no {}", request.suite, flag);
  }
  if (std::ranges::min(request.size) == 0) fail("no extent of --size may be 0");
}

void check_pme_usage(const BenchRequest& request) {
  const std::initializer_list<std::pair<const char*, bool>> flags_of_plans{
      {"--kinds", !request.axes.kinds.empty()},
      {"--halved-axis", request.axes.halved_axis.has_value()},
      {"--kept", !request.axes.kept.empty()},
      {"--support", !request.axes.support.empty()},
      {"--transposed", request.is_transposed},
      {"--scaling", request.scaling != "none"},
      {"--batch", request.batch != 1},
      {"--dry-run", request.dry_run},
      {"--vs", request.operation == "atoms" && request.has_rival_library()},
      {"--wire", request.operation == "atoms" && request.wire != "exact"}};
  for (const auto& [flag, is_given] : flags_of_plans) {
    if (is_given) fail("--op {} takes no {}", request.operation, flag);
  }
  constexpr double most_points = 1 << 30;  // rank 0 holds the whole reference
  const double points =
      std::accumulate(request.size.begin(), request.size.end(), 1.0,
                      [](double product, Index extent) { return product * static_cast<double>(extent); });
  if (request.size.size() != 3 || std::ranges::min(request.size) < 4 || points > most_points)
    fail("--op {} needs a size of three extents, each at least 4, with at most 2^30 points in all",
         request.operation);
}

}  // namespace

void check_usage(const BenchRequest& request) {
  const std::initializer_list<std::pair<const char*, bool>> flags_of_transforms{
      {"--kinds", !request.axes.kinds.empty()}, {"--halved-axis", request.axes.halved_axis.has_value()},
      {"--kept", !request.axes.kept.empty()},   {"--transposed", request.is_transposed},
      {"--scaling", request.scaling != "none"}, {"--computing-parts", request.computing_parts.has_value()},
      {"--vs", request.has_rival_library()},    {"--dry-run", request.dry_run},
      {"--wire", request.wire != "exact"},      {"--support", !request.axes.support.empty()}};
  for (const auto& [flag, is_given] : flags_of_transforms) {
    if (is_given && !request.transforms()) fail("--op {} takes no {}", request.operation, flag);
  }
  if (request.workspace_limit != 0 && (!request.transforms() || request.is_pme()))
    fail("--op {} takes no --workspace-limit", request.operation);
  if (request.width && request.operation != "halo") fail("--width needs --op halo");
  if (request.has_sums && !request.is_pme()) fail("--sums needs --op pme or atoms");
  if ((request.atoms || request.order || !request.arrangement.empty()) && request.operation != "atoms")
    fail("--atoms, --order and --arrangement need --op atoms");
  if (request.suite == "atoms" && request.operation != "atoms")
    fail("--suite atoms takes no --op {}", request.operation);
  if (request.operation == "atoms" && !request.suite.empty() && request.suite != "atoms")
    fail("--op atoms takes no --suite {}", request.suite);
  if (request.is_pme()) check_pme_usage(request);
  if (request.scales()) check_scaling_usage(request);
  if (request.dry_run && !request.baseline.empty()) fail("--dry-run takes no --vs");

  const Grid grid = request.grid();
  if (request.kind == "r2r" && request.transforms() && !grid.has_real_spectrum())
    fail("--kind r2r needs --kinds with no Fourier axis, such as dct2,dct2,dct2");
  if (request.is_transposed && std::ranges::count(grid.size, 1) != 2)
    fail("--transposed needs a 1-D size, such as --size 1048576");
}

void bench(const Common& common, const BenchRequest& given) {
  const Team team{MPI_COMM_WORLD, given.machine.empty() ? hyfft::Context(MPI_COMM_WORLD)
                                                        : hyfft::Context::imagine(given.machine, given.gpus)};
  if (given.scales()) {
    run_scaling(team, common, given);
    return;
  }
  BenchRequest request = with_defaults(given, team);
  if (!request.suite.empty()) {
    run_suite(team, common, request);
    return;
  }
  if (!request.dry_run && report_of(team.context)["settings"]["HYFFT_TIMINGS"] == "on")
    request.has_timings = true;
  const Figures figures = measure(team, request);
  print(common.json ? to_json(figures, request, is_on_gpus(team.context)).dump() + '\n'
                    : summarise(figures, request, is_on_gpus(team.context)));
}

}  // namespace app
