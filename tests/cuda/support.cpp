#include "tests/cuda/support.hpp"

#include <chrono>
#include <cstdio>
#include <thread>

namespace hyfft::test {

std::string refusal_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

CallersStream::CallersStream(unsigned flags) {
  cudaStream_t stream = nullptr;
  EXPECT_CUDA(cudaStreamCreateWithFlags(&stream, flags));
  stream_.reset(stream, cudaStreamDestroy);
}

void CallersStream::delay() const {
  const auto sleep = [](void* /*nothing*/) { std::this_thread::sleep_for(std::chrono::milliseconds(5)); };
  EXPECT_CUDA(cudaLaunchHostFunc(*this, sleep, nullptr));
}

void CallersStream::follow(const CallersStream& other) const {
  cudaEvent_t event = nullptr;
  EXPECT_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  EXPECT_CUDA(cudaEventRecord(event, other));
  EXPECT_CUDA(cudaStreamWaitEvent(*this, event));
  EXPECT_CUDA(cudaEventDestroy(event));
}

CapturedGraph::CapturedGraph(const CallersStream& stream, const std::function<void()>& work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  EXPECT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(refusal_of(work), "no error");
  EXPECT_CUDA(cudaStreamEndCapture(stream, &graph));
  EXPECT_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  EXPECT_CUDA(cudaGraphDestroy(graph));
  executable_.reset(executable, cudaGraphExecDestroy);
}

void CapturedGraph::launch(const CallersStream& stream) const {
  EXPECT_CUDA(cudaGraphLaunch(executable_.get(), stream));
}

}  // namespace hyfft::test

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  if (int gpus = 0; cudaGetDeviceCount(&gpus) == cudaSuccess && gpus > 0) return RUN_ALL_TESTS();
  std::puts("skipped: there is no GPU");
  return 0;
}
