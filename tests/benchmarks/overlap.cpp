// Measures how much of a slow exchange is hidden: mpirun -n 2 hyfft_overlap_benchmark [SIDE [TRACE]]
// The link is slowed until the bare exchange takes as long as the computing. With perfect overlap, a
// transform takes 0.5 of the sum of the two. GPUs need a CUDA-aware MPI.
#include <fmt/format.h>

#include <hyfft/hyfft.hpp>
#include <random>

#include "apps/bench/baselines/bare_exchange.hpp"
#include "apps/bench/baselines/timing.hpp"
#include "tests/benchmarks/slow_link.hpp"

namespace hyfft {
namespace {

using Complex = std::complex<float>;

class OverlapBenchmark {
 public:
  explicit OverlapBenchmark(Index n) : problem_{.size = {n, n, n}, .scaling = Scaling::backward} {
    std::minstd_rand random(context_.rank() + 1);
    for (std::size_t i = 0; i < field_.layouts().size(); ++i) {
      std::vector<Complex> values(field_.layouts()[i].box.volume());
      for (Complex& value : values) value = {static_cast<float>(random()), static_cast<float>(random())};
      field_.upload(i, values.data());
    }
  }

  /// Prints a row, and leaves the link slow.
  void measure(int streams) {
    Plan<Complex> plan(context_, problem_, {.streams = streams});
    const std::vector<app::Work> directions{[&] { plan.forward(field_, spectrum_, harness_->streams()); },
                                            [&] { plan.backward(spectrum_, result_, harness_->streams()); }};
    slow_link::set_rate(std::numeric_limits<double>::infinity());
    Index bytes = -slow_link::bytes_sent();
    plan.forward(field_, spectrum_);
    bytes += slow_link::bytes_sent();
    // Both directions have now filled their communication buffers with real data.
    plan.backward(spectrum_, result_);

    for (const int direction : {0, 1}) {
      slow_link::set_rate(0);
      const double computing = app::time_in_turns(*harness_, {directions[direction]})[0];
      slow_link::set_rate(static_cast<double>(bytes) / computing);
      const std::vector<double> seconds =
          app::time_in_turns(*harness_, {exchange(bytes), directions[direction]});
      if (context_.rank() != 0) continue;
      fmt::print(
          "{} streams, {:8}: computing {:.3f} ms, bare exchange {:.3f} ms, together {:.3f} ms = {:.2f} of "
          "twice the computing\n",
          streams, direction == 0 ? "forward" : "backward", 1e3 * computing, 1e3 * seconds[0],
          1e3 * seconds[1], seconds[1] / (2 * computing));
    }
  }

  void trace(const std::string& path) {
    Plan<Complex> plan(context_, problem_, {.trace = path});
    for (int call = 0; call < 3; ++call) plan.forward(field_, spectrum_, harness_->streams());
  }

 private:
  // Uses many messages, so that the real MPI's own time is hidden behind that of the slow link.
  [[nodiscard]] app::Work exchange(Index bytes) const {
    return app::make_bare_exchange(MPI_COMM_WORLD, {{0, 1, bytes}, {1, 0, bytes}}, 32, *harness_, 1);
  }

  Context context_{MPI_COMM_WORLD, {}, {.ipc_ranks = 1}};  // as if the ranks were on separate nodes
  Problem problem_;
  Field<Complex> field_ = Plan<Complex>(context_, problem_).make_field();
  Field<Complex> result_ = Plan<Complex>(context_, problem_).make_field();
  Field<Complex> spectrum_ = Plan<Complex>(context_, problem_).make_spectrum();
  std::unique_ptr<app::Harness> harness_ = app::make_harness(context_.devices());
};

}  // namespace
}  // namespace hyfft

int main(int argc, char** argv) {
  int level = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks == 2) {
    hyfft::OverlapBenchmark overlap(argc > 1 ? std::stoll(argv[1]) : 512);
    for (const int streams : {1, 2, 4, 8}) overlap.measure(streams);
    if (argc > 2) overlap.trace(argv[2]);
  } else {
    fmt::print(stderr, "this benchmark needs 2 ranks\n");
  }
  MPI_Finalize();
  return ranks == 2 ? 0 : 2;
}
