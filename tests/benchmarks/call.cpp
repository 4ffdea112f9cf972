// Measures what it costs to spread a PME solve over a node: hyfft_call_benchmark SIDE...
// It times plain calls on the context's parts, and on rank 0's first device alone, in turns. It also times
// how long a call holds the host, in bursts too short to fill CUDA's launch queue.
#include <fmt/format.h>

#include <algorithm>
#include <hyfft/hyfft.hpp>
#include <random>

#include "apps/bench/baselines/timing.hpp"

namespace hyfft {
namespace {

class Solves {
 public:
  Solves(const Context& context, Index side, int parts)
      : solver_(context, {.size = {side, side, side}, .computing_parts = parts}) {
    std::minstd_rand random(context.rank() + 1);
    std::uniform_real_distribution<float> charges(-1, 1);
    for (std::size_t i = 0; i < charge_.layouts().size(); ++i) {
      std::vector<float> values(charge_.layouts()[i].box.volume());
      std::ranges::generate(values, [&] { return charges(random); });
      charge_.upload(i, values.data());
    }
    solver_.set_ewald({.cell = {{{10, 0, 0}, {1, 10, 0}, {2, 1, 10}}}, .alpha = 3, .coulomb = 1});
  }

  void solve(const std::vector<Stream>& streams) { solver_.solve(charge_, potential_, streams); }

 private:
  PmeSolver<float> solver_;
  Field<float> charge_ = solver_.make_grid();
  Field<float> potential_ = solver_.make_grid();
};

/// The median over bursts, on the slowest rank.
double time_on_host(const app::Harness& harness, const app::Work& work) {
  constexpr int calls = 20;
  std::vector<double> bursts(31);
  for (double& seconds : bursts) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int call = 0; call < calls; ++call) work();
    seconds = (MPI_Wtime() - start) / calls;
    harness.synchronize();
  }
  std::ranges::sort(bursts);
  double median = bursts[bursts.size() / 2];
  MPI_Allreduce(MPI_IN_PLACE, &median, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return median;
}

void measure_calls(const Context& context, Index side) {
  auto parts = static_cast<int>(context.devices().size());
  MPI_Allreduce(MPI_IN_PLACE, &parts, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  const std::unique_ptr<app::Harness> harness = app::make_harness(context.devices());
  const std::vector first_stream{harness->streams().front()};
  Solves on_all(context, side, parts);
  Solves on_one(Context({context.devices().front()}), side, 1);
  const app::Work all = [&] { on_all.solve(harness->streams()); };
  const app::Work one = [&] {
    if (context.rank() == 0) on_one.solve(first_stream);
  };
  const std::vector<double> seconds = app::time_in_turns(*harness, {one, all});
  const double host_seconds = time_on_host(*harness, all);
  if (context.rank() != 0) return;
  fmt::print(
      "{}^3 on {} parts of {} ranks: {:.1f} us, {:.2f} times the {:.1f} us on one; {:.1f} us on the host\n",
      side, parts, context.ranks(), 1e6 * seconds[1], seconds[1] / seconds[0], 1e6 * seconds[0],
      1e6 * host_seconds);
}

}  // namespace
}  // namespace hyfft

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  for (int i = 1; i < argc; ++i) hyfft::measure_calls(hyfft::Context(MPI_COMM_WORLD), std::stoll(argv[i]));
  MPI_Finalize();
}
