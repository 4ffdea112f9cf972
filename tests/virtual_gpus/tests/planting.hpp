// Planting a fault for a rule, and the few calls of which the scenarios are made.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

namespace virtual_gpus::test {

using Variables = std::vector<std::pair<const char*, const char*>>;

/// Runs `scenario` in a new process, which reads the variables, and expects that nothing is wrong.
void expect_clean(const std::function<void()>& scenario, const Variables& variables = {});

/// Runs the scenario twice. It must be clean without its fault, and end with `message` when it is faulty.
void expect_caught(const std::string& message, const std::function<void(bool is_faulty)>& scenario,
                   const Variables& variables = {});
void expect_caught(cudaError_t status, const std::function<void(bool is_faulty)>& scenario,
                   const Variables& variables = {});

/// These end the process, with "status N" or with "a wrong result".
template <class Status>
void check(Status status) {
  if (static_cast<int>(status) == 0) return;
  std::fprintf(stderr, "status %d.\n", static_cast<int>(status));
  std::abort();
}
void check_result(bool is_right);

constexpr std::size_t array_bytes = 256;

/// Those that take an ordinal make it current.
int* allocate(int ordinal);
cudaStream_t make_stream(int ordinal, unsigned flags = cudaStreamNonBlocking);
cudaEvent_t make_event(int ordinal);
void fill(int* array, int byte, cudaStream_t stream);
/// Waits for the stream, and says whether all bytes of the array have that value.
bool holds(const int* array, int byte, cudaStream_t stream);
/// By a kernel of the program's, in the current context.
void launch_copy(int* to, const int* from, cudaStream_t stream, dim3 blocks = 1);
/// What `later` enqueues from now on follows what `earlier` has.
void follow(cudaStream_t later, cudaStream_t earlier, cudaEvent_t event);
cudaGraphExec_t end_capture(cudaStream_t stream);

/// How often a scenario tries a race.
constexpr int rounds = 200;

}  // namespace virtual_gpus::test
