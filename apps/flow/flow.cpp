// The command `hyfft flow`: runs the Navier-Stokes solver, and reports its energy, enstrophy and times.
#include <algorithm>
#include <cmath>
#include <iostream>

#include "apps/common/json.hpp"
#include "apps/common/timeout.hpp"
#include "apps/flow/solver.hpp"
#include "apps/transform/npy_writer.hpp"

namespace app {
namespace {

struct HistoryPoint {
  double time;
  Diagnostics found;
};

struct FlowRun {
  std::vector<HistoryPoint> history;
  Json seconds;
};

Index count_steps(const FlowRequest& request) {
  constexpr double most_steps = 1e6;
  constexpr double rounding = 1e-12;  // 0.07 / 0.01 is a little above 7
  const double steps = std::ceil(request.until / request.dt * (1 - rounding));
  if (steps > most_steps)
    fail("--until over --dt is {:.0f} steps, and the most is {:.0f}; raise --dt", steps, most_steps);
  return static_cast<Index>(steps);
}

// With no forcing the energy can only fall, so a rise shows an instability long before the numbers overflow.
void check_stable(const std::vector<HistoryPoint>& history, const FlowRequest& request) {
  constexpr double tolerated_rise = 1.01;
  if (history.back().found.energy <= tolerated_rise * history.front().found.energy) return;
  fail("the solution blew up at time {:g}, where its energy is {:g}; lower --dt, to {:.2g} or less",
       history.back().time, history.back().found.energy,
       std::min(request.dt / 2, 2 / static_cast<double>(request.size)));
}

void show_progress(const HistoryPoint& record, Index step, Index steps) {
  constexpr Index lines = 20;
  if (!is_root() || step * lines / steps == (step - 1) * lines / steps) return;
  std::cerr << fmt::format("step {} of {}: time {:g}, energy {:.8f}, enstrophy {:.6f}\n", step, steps,
                           record.time, record.found.energy, record.found.enstrophy);
}

template <class Real>
FlowRun simulate(FlowSolver<Real>& solver, const FlowRequest& request, Index steps) {
  FlowRun run{.history = {{0, solver.diagnose()}}, .seconds = Json::object()};
  std::vector<double> step_seconds;
  for (Index step = 1; step <= steps; ++step) {
    const bool is_last = step == steps;
    const double dt = is_last ? request.until - run.history.back().time : request.dt;
    const double start = MPI_Wtime();
    double lap = start;
    const auto time_stage = [&](const char* stage) {
      if (!is_last) return;  // the waits would slow every step
      solver.synchronize();
      with_timeout([&] { MPI_Barrier(MPI_COMM_WORLD); });
      const double before = std::exchange(lap, MPI_Wtime());
      run.seconds[stage] = run.seconds.value(stage, 0.0) + (lap - before);
    };
    solver.step(dt, time_stage);
    solver.synchronize();
    step_seconds.push_back(MPI_Wtime() - start);
    run.history.push_back({is_last ? request.until : static_cast<double>(step) * dt, solver.diagnose()});
    time_stage("diagnostics");
    check_stable(run.history, request);
    show_progress(run.history.back(), step, steps);
  }
  std::ranges::sort(step_seconds);
  run.seconds["step"] = step_seconds[(steps - 1) / 2];
  return run;
}

template <class Real>
FlowRun compute(const hyfft::Context& context, const FlowRequest& request,
                std::optional<NpyWriter>& velocity) {
  const Index steps = count_steps(request);
  FlowSolver<Real> solver(context, request);
  FlowRun run = simulate(solver, request, steps);
  if (velocity) velocity->save(std::move(solver).finish());
  return run;
}

void save(const std::vector<HistoryPoint>& history, OutputFile& file) {
  on_all_ranks([&] {
    if (!is_root()) return;
    std::string text = "time,energy,enstrophy\n";
    for (const auto& [time, found] : history)
      text += fmt::format("{},{},{}\n", time, found.energy, found.enstrophy);
    file.write(text, 0);
  });
  file.finish();
}

Json to_json(const FlowRun& run, const FlowRequest& request, bool is_on_gpus) {
  Json history;
  for (const auto& [time, found] : run.history)
    history.push_back({{"time", time}, {"energy", found.energy}, {"enstrophy", found.enstrophy}});
  return {{"size", request.size},   {"reynolds", request.reynolds},
          {"dt", request.dt},       {"precision", request.precision},
          {"mask", request.masks},  {"device", is_on_gpus ? "cuda" : "host"},
          {"seconds", run.seconds}, {"history", history}};
}

std::string summarise(const FlowRun& run, const FlowRequest& request, bool is_on_gpus) {
  const int digits = request.precision == "f32" ? 7 : 13;
  const auto& [time, found] = run.history.back();
  std::string text =
      fmt::format("{}^3 points, Reynolds number {:g}, to time {:g}, in {} on {}\n", request.size,
                  request.reynolds, time, request.precision, is_on_gpus ? "GPUs" : "host parts");
  text +=
      fmt::format("energy      {0:.{2}g}\nenstrophy   {1:.{2}g}\n", found.energy, found.enstrophy, digits);
  for (const auto& [name, seconds] : run.seconds.items())
    text += fmt::format("{:11} {:.4f} ms\n", name, 1e3 * seconds.get<double>());
  return text;
}

}  // namespace

void flow(const Common& common, const FlowRequest& request) {
  const bool is_single = request.precision == "f32";
  const Index n = request.size;

  // Opened first, so that a wrong path does not cost a long run.
  std::optional<OutputFile> history;
  std::optional<NpyWriter> velocity;
  if (!request.history.empty()) history.emplace(request.history, OutputFile::Writers::root);
  if (!request.velocity.empty())
    velocity.emplace(request.velocity, NpyHeader{.item_bytes = is_single ? 4 : 8, .shape = {3, n, n, n}});
  on_all_ranks([&] {
    if (is_root() && history && velocity &&
        hyfft::follow_links(request.history) == hyfft::follow_links(request.velocity))
      fail("--history and --velocity name the same file");
  });

  const hyfft::Context context(MPI_COMM_WORLD);
  const FlowRun run =
      is_single ? compute<float>(context, request, velocity) : compute<double>(context, request, velocity);
  if (history) save(run.history, *history);
  if (!is_root()) return;
  print(common.json ? to_json(run, request, is_on_gpus(context)).dump() + '\n'
                    : summarise(run, request, is_on_gpus(context)));
}

}  // namespace app
