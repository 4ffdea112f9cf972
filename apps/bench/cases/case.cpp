#include "apps/bench/cases/case.hpp"

#include <algorithm>

#include "apps/bench/baselines/timing.hpp"
#include "apps/common/json.hpp"
#include "apps/common/timeout.hpp"

namespace app {
namespace {

/// A graph holds enough calls that the cost of launching it does not show in the times of small grids.
int calls_per_graph(const BenchRequest& request) {
  constexpr Index huge = Index{1} << 29;
  return Box{{}, request.grid().size}.volume() * request.batch < huge ? 5 : 1;
}

}  // namespace

// Drops the axes of one point, which could keep the other library from finding its best plan.
Baseline baseline_of(const BenchRequest& request) {
  Extents size = request.size;
  std::erase(size, 1);
  if (size.empty() || (request.is_real() && request.size.back() == 1)) size.push_back(1);  // the halved axis
  return {.library = request.baseline,
          .size = size,
          .batch = request.batch,
          .is_real = request.is_real(),
          .is_single = request.is_single(),
          .convolves = request.operation == "convolve"};
}

bool Case::is_rounding(double error) const {
  if (request_.wire_format() == hyfft::Wire::narrow) return error <= (request_.is_single() ? 3e-3 : 1e-6);
  return error <= (request_.is_single() ? 1e-5 : 1e-13);
}

void Case::check(const char* what, double error) {
  if (!is_rounding(error))
    throw WrongResult(fmt::format("the {} result is wrong: its relative error is {:.1e}", what, error));
  figures_.error = std::max(figures_.error.value_or(0), error);
}

void Case::time(const Calls& calls) {
  const bool has_baseline = request_.has_rival_library();
  const bool replays = request_.launch == "graph";
  const int calls_per_work = replays ? calls_per_graph(request_) : 1;
  std::vector<Work> works{calls.forward, calls.copy};
  if (calls.backward) works.push_back(calls.backward);
  agree([&] {
    if (calls.baseline) {
      works.push_back(calls.baseline);
    } else if (has_baseline) {
      works.push_back(is_root() ? harness_->make_baseline(baseline_of(request_)) : Work([] {}));
    }
    if (!replays) return;
    for (Work& work : works) work = harness_->capture(work, calls_per_work);
  });

  std::vector<double> seconds = time_in_turns(*harness_, works, ranks());
  for (double& one : seconds) one /= calls_per_work;
  figures_.seconds = seconds[0];
  figures_.passes = seconds[0] / seconds[1];
  if (calls.backward) figures_.backward_seconds = seconds[2];
  if (has_baseline) figures_.baseline_seconds = seconds.back();
}

void Case::profile(const Work& call, const std::function<std::string()>& timings) {
  std::vector<std::pair<double, std::string>> samples(7);
  call();  // loads the kernels and makes the events
  harness_->synchronize();
  for (auto& [seconds, text] : samples) {
    with_timeout([&] { MPI_Barrier(ranks()); });
    call();
    text = timings();
    seconds = Json::parse(text)["seconds"];
  }
  std::ranges::sort(samples);
  figures_.timings = samples[samples.size() / 2].second;
}

}  // namespace app
