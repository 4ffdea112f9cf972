// Captures and the graphs that they make.
#include <thread>

#include "tests/virtual_gpus/tests/planting.hpp"

namespace virtual_gpus::test::capture_tests {
namespace {

/// A stream of GPU 0 that is capturing, and one of GPU 1 that is not.
struct Streams {
  explicit Streams(cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
    check(cudaStreamBeginCapture(first, mode));
  }

  void fork() const { follow(second, first, forked); }
  void join() const { follow(first, second, joined); }

  cudaStream_t second = make_stream(1);
  cudaEvent_t joined = make_event(1);
  cudaStream_t first = make_stream(0);
  cudaEvent_t forked = make_event(0);
  int* array = allocate(0);
  int* result = allocate(0);
};

TEST(Graph, RunsItsBranchesInAnyOrder) {
  expect_caught("a wrong result", [](bool is_faulty) {
    const Streams streams;
    streams.fork();
    fill(streams.array, 7, streams.second);
    if (!is_faulty) streams.join();
    launch_copy(streams.result, streams.array, streams.first);
    streams.join();
    cudaGraphExec_t graph = end_capture(streams.first);
    for (int round = 0; round < rounds; ++round) {
      fill(streams.array, 0, streams.first);
      check(cudaGraphLaunch(graph, streams.first));
      check_result(holds(streams.result, 7, streams.first));
    }
  });
}

TEST(Graph, WaitsForOtherWorkOnlyInAnEventNode) {
  expect_caught("a wrong result", [](bool is_faulty) {
    const Streams streams;
    if (!is_faulty) check(cudaStreamWaitEvent(streams.first, streams.joined, cudaEventWaitExternal));
    launch_copy(streams.result, streams.array, streams.first);
    cudaGraphExec_t graph = end_capture(streams.first);
    for (int round = 0; round < rounds; ++round) {
      fill(streams.array, round, streams.second);
      check(cudaEventRecord(streams.joined, streams.second));
      check(cudaGraphLaunch(graph, streams.first));
      check_result(holds(streams.result, round, streams.first));
    }
  });
}

TEST(Graph, NeedsItsEvents) {
  expect_caught("one of its events was destroyed", [](bool is_faulty) {
    const Streams streams;
    check(cudaEventRecordWithFlags(streams.forked, streams.first, cudaEventRecordExternal));
    cudaGraphExec_t graph = end_capture(streams.first);
    check(cudaEventDestroy(is_faulty ? streams.forked : streams.joined));
    check(cudaGraphLaunch(graph, streams.first));
  });
}

TEST(Capture, EndsOnlyWhenItsForksHaveJoined) {
  expect_caught(cudaErrorStreamCaptureUnjoined, [](bool is_faulty) {
    const Streams streams;
    streams.fork();
    fill(streams.array, 7, streams.second);
    if (!is_faulty) streams.join();
    end_capture(streams.first);
  });
}

TEST(Capture, EndsOnItsOwnThreadUnlessItIsRelaxed) {
  expect_caught(cudaErrorStreamCaptureWrongThread, [](bool is_faulty) {
    const Streams streams(is_faulty ? cudaStreamCaptureModeThreadLocal : cudaStreamCaptureModeRelaxed);
    std::thread([&] { end_capture(streams.first); }).join();
  });
}

TEST(Capture, NeverBeginsOnTheLegacyStream) {
  expect_caught(cudaErrorStreamCaptureUnsupported, [](bool is_faulty) {
    check(cudaStreamBeginCapture(is_faulty ? cudaStreamLegacy : cudaStreamPerThread,
                                 cudaStreamCaptureModeGlobal));
  });
}

TEST(Capture, OfABlockingStreamBarsTheLegacyStream) {
  expect_caught(cudaErrorStreamCaptureImplicit, [](bool is_faulty) {
    int* array = allocate(0);
    check(cudaStreamBeginCapture(make_stream(0, is_faulty ? cudaStreamDefault : cudaStreamNonBlocking),
                                 cudaStreamCaptureModeGlobal));
    fill(array, 7, nullptr);
  });
}

TEST(Capture, InGlobalModeBarsOtherThreadsFromAllocating) {
  expect_caught(cudaErrorStreamCaptureUnsupported, [](bool is_faulty) {
    const Streams streams(is_faulty ? cudaStreamCaptureModeGlobal : cudaStreamCaptureModeThreadLocal);
    std::thread([] { allocate(1); }).join();
  });
}

TEST(Capture, CannotWaitForWorkOutsideIt) {
  expect_caught(cudaErrorStreamCaptureIsolation, [](bool is_faulty) {
    const Streams streams;
    if (!is_faulty) streams.fork();
    streams.join();
  });
}

TEST(Capture, CannotMergeWithAnother) {
  expect_caught(cudaErrorStreamCaptureMerge, [](bool is_faulty) {
    const Streams streams;
    if (is_faulty) check(cudaStreamBeginCapture(streams.second, cudaStreamCaptureModeGlobal));
    streams.fork();
  });
}

TEST(Capture, ItsEventsCannotBeQueried) {
  expect_caught(cudaErrorCapturedEvent, [](bool is_faulty) {
    const Streams streams(cudaStreamCaptureModeRelaxed);
    streams.fork();
    check(cudaEventQuery(is_faulty ? streams.forked : streams.joined));
  });
}

}  // namespace
}  // namespace virtual_gpus::test::capture_tests
