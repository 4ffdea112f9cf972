// Transforms in the caller's CUDA graphs.
#include <array>
#include <chrono>
#include <optional>
#include <thread>

#include "tests/cuda/support.hpp"

namespace hyfft::test::capture_tests {
namespace {

constexpr Index3 size{48, 40, 36};
constexpr double rounding = 1e-14;

/// The arrays of a backward transform. It must keep its input, and so works in the plan's scratch.
struct Backward {
  GpuGrid<Complex> spectrum{halved(size)};
  GpuGrid<double> field{size};
  Grid expected{size};

  Backward() { renew(); }

  void renew() {
    static unsigned seed = 0;
    const Grid modes = random_grid(halved(size), false, ++seed);
    spectrum.fill(modes);
    expected = reference_backward(modes, size, true);
  }
  void run(Plan<double>& plan, cudaStream_t stream) const {
    plan.backward(spectrum.data(), field.data(), stream);
  }
  [[nodiscard]] double take_error() const { return field.take_error(expected); }
};

class Capture : public ::testing::TestWithParam<Kernels> {
 protected:
  static Plan<double> make_plan(const Problem& problem = {size}) {
    return {one_gpu(), problem, {.kernels = GetParam()}};
  }

  /// Two calls on two branches of one graph.
  void expect_branches_right(Plan<double>& plan) {
    std::array<Backward, 2> calls;
    const CapturedGraph graph(stream_, [&] {
      other_.follow(stream_);
      calls[0].run(plan, stream_);
      calls[1].run(plan, other_);
      stream_.follow(other_);
    });
    for (int replay = 0; replay < 4; ++replay) {
      for (Backward& call : calls) call.renew();
      graph.launch(stream_);
      for (const Backward& call : calls) EXPECT_LT(call.take_error(), rounding);
    }
  }

  CallersStream stream_;
  CallersStream other_;
};

INSTANTIATE_TEST_SUITE_P(Kernels, Capture, ::testing::Values(Kernels::own, Kernels::cufft));

TEST_P(Capture, CallsOnForkedStreamsDoNotShareTheScratchAtOneTime) {
  Plan<double> plan = make_plan();
  expect_branches_right(plan);
}

TEST_P(Capture, NorDoTheyShareBorrowedScratch) {
  Plan<double> plan = make_plan({.size = size, .borrows_scratch = true});
  const Index bytes = plan.footprint().scratch_bytes;
  ASSERT_GT(bytes, 0);
  const GpuGrid<double> scratch({1, 1, bytes / Index{sizeof(double)} + 1});
  plan.use_scratch({scratch.data()}, bytes);
  expect_branches_right(plan);
}

// Each later use reads what the one before has written, and nothing but the plan orders their streams.
TEST_P(Capture, ReplaysAndPlainCallsRunInTheOrderInWhichTheyAreMade) {
  Plan<double> plan = make_plan();
  Backward first;
  const GpuGrid<Complex> modes(halved(size));
  const GpuGrid<double> last(size);
  const CapturedGraph replayed_first(stream_, [&] { first.run(plan, stream_); });
  const CapturedGraph replayed_last(stream_,
                                    [&] { plan.backward(modes.data(), last.data(), cudaStream_t{stream_}); });
  for (int round = 0; round < 3; ++round) {
    first.renew();
    const Grid expected = reference_backward(reference_forward(first.expected, true), size, true);
    stream_.delay();
    replayed_first.launch(stream_);
    plan.forward(first.field.data(), modes.data(), cudaStream_t{other_});
    replayed_last.launch(CallersStream());
    EXPECT_LT(last.take_error(expected), rounding);
  }
}

TEST(GraphLifetime, EndsWithTheLastExecutable) {
  const CallersStream stream;
  EXPECT_TRUE(detail::graph_lifetime(stream).expired());
  std::weak_ptr<void> lifetime;
  std::optional<CapturedGraph> graph(std::in_place, stream, [&] {
    lifetime = detail::graph_lifetime(stream);
    EXPECT_EQ(detail::graph_lifetime(stream).lock(), lifetime.lock());
  });
  const auto has_expired_after = [&](int naps) {
    for (; naps > 0 && !lifetime.expired(); --naps)  // CUDA lets go on a thread of its own
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return lifetime.expired();
  };
  EXPECT_FALSE(has_expired_after(5));
  graph.reset();
  EXPECT_TRUE(has_expired_after(500));
}

TEST_P(Capture, APlanMayBeMadeAndDestroyedWithinTheCapture) {
  const Backward call;
  std::optional<Plan<double>> plan;
  const CapturedGraph graph(stream_, [&] {
    make_plan({{20, 40, 36}});
    call.run(plan.emplace(make_plan()), stream_);
  });
  graph.launch(stream_);
  EXPECT_LT(call.take_error(), rounding);
}

TEST_P(Capture, OnABlockingStreamCufftsPlanIsRefusedAndTheCaptureSurvives) {
  const CallersStream blocking(cudaStreamDefault);
  const CapturedGraph graph(blocking, [&] {
    const std::string refusal = refusal_of([] { make_plan(); });
    EXPECT_NE(refusal.find(GetParam() == Kernels::own ? "no error" : "is capturing"), std::string::npos)
        << refusal;
  });
}

TEST_P(Capture, ACallInAnInvalidatedCaptureIsRefusedByName) {
  Plan<double> plan = make_plan();
  const Backward call;
  EXPECT_CUDA(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
  EXPECT_NE(cudaStreamQuery(stream_), cudaSuccess);  // which a capture forbids
  const std::string refusal = refusal_of([&] { call.run(plan, stream_); });
  cudaGraph_t graph = nullptr;
  EXPECT_NE(cudaStreamEndCapture(stream_, &graph), cudaSuccess);
  cudaGetLastError();
  EXPECT_NE(refusal.find("invalidated"), std::string::npos) << refusal;
  call.run(plan, stream_);
  EXPECT_LT(call.take_error(), rounding);
}

TEST(PrimeLength, APlanWithinACaptureIsMadeOrItsErrorNamesTheCapture) {
  const CallersStream stream;
  EXPECT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  const std::string refusal = refusal_of([] { Plan<Complex>(one_gpu(), {1, 1, 131}); });
  cudaGraph_t graph = nullptr;
  if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) {
    EXPECT_EQ(refusal, "no error");
    EXPECT_CUDA(cudaGraphDestroy(graph));
  } else {
    EXPECT_NE(refusal.find("capturing"), std::string::npos) << refusal;
    cudaGetLastError();
  }
}

#if CUDART_VERSION >= 12030
TEST(ConditionalNode, ItsBodyTakesAPlanWithNoGraphEvents) {
  setenv("HYFFT_GRAPH_EVENTS", "off", 1);
  Plan<double> plan(one_gpu(), {size});
  unsetenv("HYFFT_GRAPH_EVENTS");
  const Backward call;
  const CallersStream stream;

  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphNodeParams branch = {};
  EXPECT_CUDA(cudaGraphCreate(&graph, 0));
  branch.type = cudaGraphNodeTypeConditional;
  branch.conditional.type = cudaGraphCondTypeIf;
  branch.conditional.size = 1;
  EXPECT_CUDA(
      cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
#if CUDART_VERSION >= 13000
  EXPECT_CUDA(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &branch));
#else
  EXPECT_CUDA(cudaGraphAddNode(&node, graph, nullptr, 0, &branch));
#endif
  cudaGraph_t body = branch.conditional.phGraph_out[0];
  EXPECT_CUDA(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  call.run(plan, stream);
  EXPECT_CUDA(cudaStreamEndCapture(stream, &body));

  cudaGraphExec_t executable = nullptr;
  EXPECT_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  EXPECT_CUDA(cudaGraphLaunch(executable, stream));
  EXPECT_LT(call.take_error(), rounding);
  EXPECT_CUDA(cudaGraphExecDestroy(executable));
  EXPECT_CUDA(cudaGraphDestroy(graph));
}
#endif

}  // namespace
}  // namespace hyfft::test::capture_tests
