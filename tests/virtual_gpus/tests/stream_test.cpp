// Contexts, streams and events, and the orders in which their work may run.
#include <atomic>
#include <thread>

#include "tests/virtual_gpus/tests/planting.hpp"

namespace virtual_gpus::test::stream_tests {
namespace {

TEST(Contexts, AThreadThatChoosesNoGpuOpensTheFirst) {
  expect_caught("GPU 0 is opened",
                [](bool is_faulty) {
                  check(cudaSetDevice(1));
                  std::thread([&] {
                    if (!is_faulty) check(cudaSetDevice(1));
                    check(cudaStreamSynchronize(nullptr));
                  }).join();
                },
                {{"VIRTUAL_MOST_OPEN", "1"}});
}

TEST(Launch, TakesOnlyAStreamOfTheCurrentContext) {
  expect_caught(cudaErrorInvalidResourceHandle, [](bool is_faulty) {
    cudaStream_t stream = make_stream(is_faulty ? 1 : 0);
    launch_copy(allocate(0), allocate(0), stream);
  });
}

TEST(Launch, HasAtMost65535RowsOfBlocks) {
  expect_caught(cudaErrorInvalidConfiguration, [](bool is_faulty) {
    launch_copy(allocate(0), allocate(0), nullptr, {1, is_faulty ? 65536U : 2U});
  });
}

TEST(Event, IsRecordedInItsOwnContext) {
  expect_caught(cudaErrorInvalidResourceHandle, [](bool is_faulty) {
    check(cudaEventRecord(make_event(is_faulty ? 1 : 0), make_stream(0)));
  });
}

TEST(Event, IsTimedAgainstOneOfItsOwnContext) {
  expect_caught(cudaErrorInvalidResourceHandle, [](bool is_faulty) {
    const auto reach_event = [](int ordinal) {
      cudaEvent_t event = make_event(ordinal);
      check(cudaEventRecord(event, nullptr));
      check(cudaEventSynchronize(event));
      return event;
    };
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, reach_event(0), reach_event(is_faulty ? 1 : 0)));
  });
}

/// `order` is called between the producer's work and the consumer's.
void hand_over(cudaStream_t producer, cudaStream_t consumer, const std::function<void()>& order) {
  int* array = allocate(0);
  for (int round = 1; round < rounds; ++round) {
    fill(array, round, producer);
    order();
    check_result(holds(array, round, consumer));
  }
}

TEST(Order, AWaitThatIsEnqueuedBeforeTheRecordWaitsForNothing) {
  expect_caught("a wrong result", [](bool is_faulty) {
    cudaStream_t producer = make_stream(0);
    cudaStream_t consumer = make_stream(1);
    cudaEvent_t event = make_event(0);
    hand_over(producer, consumer, [&] {
      if (!is_faulty) check(cudaEventRecord(event, producer));
      check(cudaStreamWaitEvent(consumer, event));
      if (is_faulty) check(cudaEventRecord(event, producer));
    });
  });
}

TEST(Order, TheLegacyStreamFollowsOnlyBlockingStreams) {
  expect_caught("a wrong result", [](bool is_faulty) {
    hand_over(make_stream(0, is_faulty ? cudaStreamNonBlocking : cudaStreamDefault), nullptr, [] {});
  });
}

TEST(Order, EachGpuHasALegacyStreamOfItsOwn) {
  expect_caught("a wrong result", [](bool is_faulty) {
    hand_over(nullptr, make_stream(is_faulty ? 1 : 0, cudaStreamDefault), [] {});
  });
}

TEST(Order, ACopyToPinnedMemoryEndsAfterItsCall) {
  expect_caught("a wrong result", [](bool is_faulty) {
    int* array = allocate(0);
    void* pinned = nullptr;
    check(cudaHostAlloc(&pinned, array_bytes, cudaHostAllocDefault));
    for (int round = 1; round < rounds; ++round) {
      fill(array, round, nullptr);
      check(cudaMemcpyAsync(pinned, array, array_bytes, cudaMemcpyDefault, nullptr));
      if (!is_faulty) check(cudaStreamSynchronize(nullptr));
      check_result(*static_cast<unsigned char*>(pinned) == round);
    }
  });
}

// The host never asks for the work, so the scheduler's own thread must run it.
TEST(Order, WorkThatWaitsForLaterWorkIsStuckInOneQueue) {
  expect_caught("a deadlock", [](bool is_faulty) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", is_faulty ? "1" : "8", 1);
    setenv("VIRTUAL_TIMEOUT", is_faulty ? "1" : "60", 1);
    static std::atomic<bool> has_later_run = false;
    check(cudaLaunchHostFunc(make_stream(0), [](void* /*nothing*/) { has_later_run.wait(false); }, nullptr));
    check(cudaLaunchHostFunc(
        make_stream(0),
        [](void* /*nothing*/) {
          has_later_run = true;
          has_later_run.notify_all();
        },
        nullptr));
    has_later_run.wait(false);
  });
}

}  // namespace
}  // namespace virtual_gpus::test::stream_tests
