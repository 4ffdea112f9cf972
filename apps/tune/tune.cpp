// The command `hyfft tune`: tunes one problem, and saves the result for later plans.
#include "apps/bench/measure.hpp"
#include "apps/bench/report.hpp"
#include "apps/bench/suites.hpp"

namespace app {

void tune(const Common& common, const TuneRequest& given) {
  const hyfft::Options options{
      .log = hyfft::Log::info, .effort = hyfft::Effort::measure, .tune_seconds = given.seconds};
  const Team team{MPI_COMM_WORLD, hyfft::Context(MPI_COMM_WORLD, {}, options)};
  const std::string folder = broadcast(report_of(team.context)["settings"]["HYFFT_CACHE_DIR"]);
  if (folder == "off") fail("HYFFT_CACHE_DIR is off, so no tuning could be saved; set it to a folder");

  BenchRequest request = given.problem;
  request.computing_parts = request.computing_parts.value_or(0);  // as a caller's problem has it
  request = with_defaults(request, team);
  Json cases = Json::array();
  for (const BenchRequest& one : request.suite.empty() ? std::vector{request} : list_suite(request)) {
    const Figures figures = measure(team, one, RunMode::plan);
    if (figures.description.find("  tuned ") == std::string::npos ||
        figures.description.ends_with("not saved\n"))
      fail("no tuning was saved; the warning above says why");
    Json& json = cases.emplace_back(describe_request(one, is_on_gpus(team.context)));
    json.update({{"in_place", one.in_place},
                 {"description", figures.description},
                 {"plan_seconds", figures.plan_seconds.value()}});
  }
  Json report = request.suite.empty() ? cases.front() : Json{{"suite", request.suite}, {"cases", cases}};
  report["cache_dir"] = folder;
  // The log has shown each plan's description.
  print(common.json ? report.dump() + '\n'
                    : fmt::format("Plans with HYFFT_EFFORT=measure look for their tunings in {}\n", folder));
}

}  // namespace app
