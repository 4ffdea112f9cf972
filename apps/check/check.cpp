// The command `hyfft check`: runs a few checked transforms over each path that data can take between parts.
#include <algorithm>
#include <cstdio>

#include "apps/bench/measure.hpp"
#include "apps/check/paths.hpp"
#include "apps/common/timeout.hpp"
#include "apps/common/watchdog.hpp"

namespace app {
namespace {

/// MPI has a different protocol for short messages, so there is a small grid too. Its sides are chosen so
/// that most numbers of parts cut them unevenly.
std::vector<BenchRequest> list_cases(const Extents& medium) {
  const Extents small{30, 28, 26};
  return {{.size = small, .layout = "slab", .kind = "r2c", .precision = "f64"},
          {.size = small, .layout = "pencil", .precision = "f64"},
          {.size = medium, .layout = "pencil", .kind = "r2c"},
          {.size = medium, .layout = "slab", .kind = "r2c", .operation = "convolve"},
          {.size = medium, .layout = "slab"}};
}

struct Verdict {
  std::string result;  ///< ok, wrong or unavailable
  std::string reason{};
  std::optional<double> error{};
  std::optional<double> seconds{};
};

class Checker {
 public:
  explicit Checker(const CheckRequest& request) : request_(request) {}

  /// Collective. `all` has the user's own settings.
  [[nodiscard]] Verdict judge(const Team& all, const DataPath& path) const {
    if (!path.obstacle.empty()) return {"unavailable", path.obstacle};
    if (is_root()) fmt::print(stderr, "hyfft: checking {}\n", path.name);
    Watchdog watchdog(
        fmt::format("hyfft: error: rank {} has spent {:g} s checking {}; if the machine is only "
                    "slow, raise --timeout\n",
                    all.context.rank(), request_.timeout, path.name));
    Verdict verdict;
    watchdog.watch(request_.timeout, [&] { verdict = try_path(all, path); });
    return verdict;
  }

 private:
  [[nodiscard]] Verdict try_path(const Team& all, const DataPath& path) const {
    std::optional<Team> team;
    try {
      team = Team{all.ranks, hyfft::Context(all.ranks, all.context.devices(), path.options)};
      measure(*team, with_defaults(cases_.front(), *team), RunMode::plan);
    } catch (const hyfft::Error& refusal) {
      if (is_timeout(refusal)) throw;
      return {"unavailable", refusal.what()};
    }
    try {
      return run_cases(*team);
    } catch (const WrongResult& fault) {  // after any other error, the ranks may be out of step
      return {"wrong", fault.mismatch()};
    }
  }

  [[nodiscard]] Verdict run_cases(const Team& team) const {
    double error = 0;
    for (const BenchRequest& one : cases_)
      error = std::max(error, measure(team, with_defaults(one, team), RunMode::repeat).error.value());
    return {"ok", "", error, measure(team, with_defaults(cases_.back(), team)).seconds};
  }

  const CheckRequest& request_;
  std::vector<BenchRequest> cases_ = list_cases(request_.size);
};

std::string heading(const Json& report) {
  const std::string text = fmt::format("{} part(s) on {} rank(s), under {}\n", report["parts"].size(),
                                       report["ranks"].size(), report["mpi"].get<std::string>());
  return text + describe_warnings(report["warnings"]) +
         fmt::format("{:25}{:13}{:>7}{:>11}\n", "path", "result", "error", "time/ms");
}

std::string row(const DataPath& path, const Verdict& verdict) {
  const std::string rest = verdict.result == "ok" ? fmt::format("{:.1e}{:11.4f}", verdict.error.value(),
                                                                1e3 * verdict.seconds.value())
                                                  : verdict.reason;
  return fmt::format("{:25}{:13}{}\n", path.name, verdict.result, rest);
}

}  // namespace

void check(const Common& common, const CheckRequest& request) {
  const Team all{MPI_COMM_WORLD, hyfft::Context(MPI_COMM_WORLD)};
  const Json report = report_of(all.context);
  const Checker checker(request);
  if (!common.json) print(heading(report));

  Json paths = Json::array();
  for (const DataPath& path : list_paths(report)) {
    const Verdict verdict = checker.judge(all, path);
    if (paths.empty() && verdict.result == "unavailable")
      throw hyfft::Error(verdict.reason);  // the user's own settings were refused
    paths.push_back({{"name", path.name},
                     {"result", verdict.result},
                     {"reason", or_null(verdict.reason)},
                     {"error", or_null(verdict.error)},
                     {"seconds", or_null(verdict.seconds)}});
    if (!common.json) print(row(path, verdict));
  }
  const auto wrong = std::ranges::count_if(paths, [](const Json& path) { return path["result"] == "wrong"; });
  if (common.json)
    print(Json{{"ok", wrong == 0}, {"warnings", report["warnings"]}, {"paths", paths}}.dump() + '\n');
  if (wrong > 0) fail("{} path(s) gave wrong results; use only settings whose result is ok", wrong);
  if (!common.json) print("every available path gives right results\n");
}

}  // namespace app
