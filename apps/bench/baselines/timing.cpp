#include "apps/bench/baselines/timing.hpp"

#include <algorithm>

#include "apps/common/timeout.hpp"

namespace app {
namespace {

constexpr int most_batches = 11;
constexpr int fewest_batches = 3;
constexpr double seconds_in_all = 2;  // slow calls vary little, and get fewer batches
constexpr double batch_seconds = 0.01;
constexpr double most_calls = 1000;

double time_batch(const Harness& harness, const Work& work, int calls, MPI_Comm ranks) {
  with_timeout([&] { MPI_Barrier(ranks); });
  const double start = MPI_Wtime();
  for (int call = 0; call < calls; ++call) work();
  harness.synchronize();
  double seconds = (MPI_Wtime() - start) / calls;
  with_timeout([&] { MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, ranks); });
  return seconds;
}

}  // namespace

std::vector<double> time_in_turns(const Harness& harness, const std::vector<Work>& works, MPI_Comm ranks) {
  std::vector<int> calls;
  double round_seconds = 0;
  for (const Work& work : works) {
    time_batch(harness, work, 2, ranks);  // loads the kernels and opens the connections
    const double seconds = time_batch(harness, work, 1, ranks);
    calls.push_back(static_cast<int>(std::min(batch_seconds / seconds, most_calls)) + 1);
    round_seconds += calls.back() * seconds;
  }
  const auto batches =
      static_cast<int>(std::clamp<double>(seconds_in_all / round_seconds, fewest_batches, most_batches));
  std::vector<std::vector<double>> samples(works.size());
  for (int batch = 0; batch < batches; ++batch) {
    for (std::size_t i = 0; i < works.size(); ++i)
      samples[i].push_back(time_batch(harness, works[i], calls[i], ranks));
  }
  std::vector<double> medians;
  for (std::vector<double>& seconds : samples) {
    std::ranges::sort(seconds);
    medians.push_back(seconds[batches / 2]);
  }
  return medians;
}

}  // namespace app
