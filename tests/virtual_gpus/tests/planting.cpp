#include "tests/virtual_gpus/tests/planting.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <array>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): what nvcc's code calls
extern "C" void __cudaRegisterFunction(void** binary, const char* function, char* on_device,
                                       const char* name);

namespace virtual_gpus::test {
namespace {

[[noreturn]] void run_and_exit(const std::function<void()>& scenario, const Variables& variables) {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  for (const auto& [name, value] : variables) setenv(name, value, 1);
  scenario();
  std::_Exit(0);
}

}  // namespace

void expect_clean(const std::function<void()>& scenario, const Variables& variables) {
  EXPECT_EXIT(run_and_exit(scenario, variables), ::testing::ExitedWithCode(0), "");
}

void expect_caught(const std::string& message, const std::function<void(bool)>& scenario,
                   const Variables& variables) {
  expect_clean([&] { scenario(false); }, variables);
  EXPECT_DEATH(run_and_exit([&] { scenario(true); }, variables), message);
}

void expect_caught(cudaError_t status, const std::function<void(bool)>& scenario,
                   const Variables& variables) {
  expect_caught("status " + std::to_string(status) + "\\.", scenario, variables);
}

void check_result(bool is_right) {
  if (is_right) return;
  std::fputs("a wrong result\n", stderr);
  std::abort();
}

int* allocate(int ordinal) {
  void* array = nullptr;
  check(cudaSetDevice(ordinal));
  check(cudaMalloc(&array, array_bytes));
  return static_cast<int*>(array);
}

cudaStream_t make_stream(int ordinal, unsigned flags) {
  cudaStream_t stream = nullptr;
  check(cudaSetDevice(ordinal));
  check(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

cudaEvent_t make_event(int ordinal) {
  cudaEvent_t event = nullptr;
  check(cudaSetDevice(ordinal));
  check(cudaEventCreateWithFlags(&event, cudaEventDefault));
  return event;
}

void fill(int* array, int byte, cudaStream_t stream) {
  check(cudaMemsetAsync(array, byte, array_bytes, stream));
}

bool holds(const int* array, int byte, cudaStream_t stream) {
  std::array<unsigned char, array_bytes> found{};
  check(cudaMemcpyAsync(found.data(), array, array_bytes, cudaMemcpyDefault, stream));
  return std::ranges::count(found, byte) == std::ssize(found);
}

void launch_copy(int* to, const int* from, cudaStream_t stream,
                 dim3 blocks) {  // NOLINT(readability-non-const-parameter)
  static const char function = 0;
  __cudaRegisterFunction(nullptr, &function, nullptr, "_ZN3app10copy_wordsEPK6float4PS0_l");
  long words = array_bytes / 16;
  std::array<void*, 3> arguments{static_cast<void*>(&from), static_cast<void*>(&to), &words};
  check(cudaLaunchKernel(&function, blocks, static_cast<unsigned>(words), arguments.data(), 0, stream));
}

void follow(cudaStream_t later, cudaStream_t earlier, cudaEvent_t event) {
  check(cudaEventRecord(event, earlier));
  check(cudaStreamWaitEvent(later, event));
}

cudaGraphExec_t end_capture(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  return executable;
}

}  // namespace virtual_gpus::test

// It must not use CUDA, since each scenario is forked from it.
int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
