#include "tests/virtual_gpus/rules.hpp"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

#include "tests/virtual_gpus/immortal.hpp"
#include "tests/virtual_gpus/scheduler.hpp"

namespace virtual_gpus {
namespace {

thread_local cudaError_t last_error = cudaSuccess;
bool is_inherited = false;

cudaError_t run_locked(const std::function<void()>& body) {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { is_inherited = true; });
  if (is_inherited) return cudaErrorInitializationError;
  try {
    const std::scoped_lock lock(state_mutex());
    body();
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    return refusal.status;
  }
}

const char* describe(int status) {
  static auto& texts = make_immortal<std::map<int, std::string>>();
  const char* text = "the process was forked";
  run_locked([&] {
    text = texts.try_emplace(status, fmt::format("error {} of a virtual GPU", status)).first->second.c_str();
  });
  return text;
}

}  // namespace

void report_violation(const std::string& message) {
  std::fprintf(stderr, "virtual GPUs: %s\n", message.c_str());
  std::abort();
}

cudaError_t runtime_call(const std::function<void()>& body) {
  const cudaError_t status = run_locked(body);
  if (status != cudaSuccess && status != cudaErrorNotReady) last_error = status;
  return status;
}

// The driver and the runtime number their errors alike.
CUresult driver_call(const std::function<void()>& body) { return static_cast<CUresult>(run_locked(body)); }

}  // namespace virtual_gpus

using namespace virtual_gpus;

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorString(cudaError_t status) { return describe(status); }

CUresult cuGetErrorString(CUresult status, const char** text) {
  *text = describe(status);
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  return driver_call([] {});
}
