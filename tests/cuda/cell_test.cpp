// A captured PME solve under a barostat.
#include <algorithm>
#include <deque>
#include <functional>

#include "tests/cuda/support.hpp"
#include "tests/support/pme_reference.hpp"

namespace hyfft::test::cell_tests {
namespace {

constexpr Index3 size{12, 10, 9};
constexpr double rounding = 1e-13;

class Barostat : public ::testing::TestWithParam<Kernels> {
 protected:
  Barostat() { charge_.fill(charges_); }

  static PmeModes cell(unsigned seed) { return {random_ewald(size, seed), size, {{}, halved(size)}}; }

  [[nodiscard]] Grid potential_in(unsigned seed) const {
    Grid product = cell(seed).influence(4);
    std::ranges::transform(product.values, modes_.values, product.values.begin(), std::multiplies{});
    return reference_backward(product, size, true);
  }

  void solve_into(const GpuGrid<double>& potential) {
    solver_.solve(charge_.data(), potential.data(), cudaStream_t{stream_});
  }

  /// Nothing waits until all steps are enqueued.
  void expect_replays_follow(const std::function<void(const Ewald&)>& set) {
    constexpr unsigned steps = 6;
    std::deque<GpuGrid<double>> results;
    for (unsigned step = 0; step < steps; ++step) results.emplace_back(size);
    set(cell(100).ewald);
    const CapturedGraph graph(stream_, [&] { solve_into(potential_); });
    for (unsigned step = 0; step < steps; ++step) {
      set(cell(step).ewald);
      if (step % 2 == 0) stream_.delay();
      graph.launch(stream_);
      results[step].copy_from(potential_, stream_);
    }
    for (unsigned step = 0; step < steps; ++step)
      EXPECT_LT(results[step].take_error(potential_in(step)), rounding);
  }

  PmeSolver<double> solver_{one_gpu(), {size}, {.kernels = GetParam()}};
  Grid charges_ = random_grid(size, true, 1);
  Grid modes_ = reference_forward(charges_, true);
  GpuGrid<double> charge_{size};
  GpuGrid<double> potential_{size};
  CallersStream stream_;
};

INSTANTIATE_TEST_SUITE_P(Kernels, Barostat, ::testing::Values(Kernels::own, Kernels::cufft));

TEST_P(Barostat, EachReplayHasTheCellThatWasSetBeforeIt) {
  expect_replays_follow([&](const Ewald& ewald) { solver_.set_ewald(ewald); });
}

TEST_P(Barostat, SoItHasWhenTheCellIsSetOnAStream) {
  expect_replays_follow([&](const Ewald& ewald) { solver_.set_ewald(ewald, cudaStream_t{stream_}); });
}

TEST_P(Barostat, TheEnergyAndTheVirialFollowToo) {
  const GpuGrid<double> memory({1, 1, sizeof(PmeSums) / sizeof(double)});
  auto* const share = reinterpret_cast<PmeSums*>(memory.data());
  solver_.set_ewald(cell(1).ewald);
  const CapturedGraph graph(stream_, [&] {
    solver_.solve_and_share(charge_.data(), potential_.data(), share, cudaStream_t{stream_});
    const std::string refusal = refusal_of([&] {
      std::ignore = solver_.solve_and_sum(charge_.data(), potential_.data(), cudaStream_t{stream_});
    });
    EXPECT_NE(refusal.find("its stream is capturing"), std::string::npos) << refusal;
  });
  for (const unsigned seed : {2, 3}) {
    solver_.set_ewald(cell(seed).ewald);
    graph.launch(stream_);
    EXPECT_LT(potential_.take_error(potential_in(seed)), rounding);
    PmeSums sums;
    EXPECT_CUDA(cudaMemcpy(&sums, share, sizeof sums, cudaMemcpyDefault));
    cell(seed).expect_sums(sums, cell(seed).influence(4), modes_, 1e-14);
  }
}

TEST_P(Barostat, ACapturedCellIsSetByEachReplayAndNoSooner) {
  const GpuGrid<double> second(size);
  solver_.set_ewald(cell(1).ewald);
  const CapturedGraph graph(stream_, [&] {
    solver_.set_ewald(cell(2).ewald, cudaStream_t{stream_});
    solve_into(potential_);
    solver_.set_ewald(cell(3).ewald, cudaStream_t{stream_});
    solve_into(second);
  });
  for (int round = 0; round < 2; ++round) {
    solve_into(potential_);
    EXPECT_LT(potential_.take_error(potential_in(1)), rounding);
    graph.launch(stream_);
    EXPECT_LT(potential_.take_error(potential_in(2)), rounding);
    EXPECT_LT(second.take_error(potential_in(3)), rounding);
    solver_.set_ewald(cell(1).ewald);
  }
}

TEST_P(Barostat, TwoCellsInOneCaptureNeedTheStream) {
  const CapturedGraph graph(stream_, [&] {
    solver_.set_ewald(cell(1).ewald);
    solve_into(potential_);
    solver_.set_ewald(cell(2).ewald);
    const std::string refusal = refusal_of([&] { solve_into(potential_); });
    EXPECT_NE(refusal.find("pass the capturing stream to set_ewald"), std::string::npos) << refusal;
  });
}

TEST_P(Barostat, AFlatCellIsRefusedBeforeAReplayCanUseIt) {
  solver_.set_ewald(cell(1).ewald);
  const CapturedGraph graph(stream_, [&] { solve_into(potential_); });
  const std::string refusal =
      refusal_of([&] { solver_.set_ewald({{{{1, 0, 0}, {2, 0, 0}, {0, 0, 1}}}, 3}); });
  EXPECT_NE(refusal.find("flat"), std::string::npos) << refusal;
  graph.launch(stream_);
  EXPECT_LT(potential_.take_error(potential_in(1)), rounding);
}

}  // namespace
}  // namespace hyfft::test::cell_tests
