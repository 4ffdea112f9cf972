#include "kernels/device/cuda_driver.hpp"

#include <dlfcn.h>

#include "kernels/fail.hpp"

namespace hyfft::cuda {
namespace {

template <class Function>
Function* find_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) fail("the CUDA driver has no {}; install NVIDIA's driver", name);
  return reinterpret_cast<Function*>(function);
}

#define HYFFT_DRIVER(function)                                               \
  ([] {                                                                      \
    static auto* const found = find_function<decltype(function)>(#function); \
    return found;                                                            \
  }())

void check(CUresult status, int ordinal) {
  if (status == CUDA_SUCCESS) return;
  const char* text = "unknown error";
  HYFFT_DRIVER(cuGetErrorString)(status, &text);
  fail("cannot use GPU {}: {}", ordinal, text);
}

}  // namespace

CUcontext current_context() {
  CUcontext context = nullptr;
  HYFFT_DRIVER(cuCtxGetCurrent)(&context);
  return context;
}

bool set_current_context(CUcontext context) { return HYFFT_DRIVER(cuCtxSetCurrent)(context) == CUDA_SUCCESS; }

CUcontext context_for(int ordinal) {
  CUdevice wanted = 0;
  check(HYFFT_DRIVER(cuDeviceGet)(&wanted, ordinal), ordinal);
  CUcontext context = current_context();
  CUdevice current = 0;
  if (context != nullptr && HYFFT_DRIVER(cuCtxGetDevice)(&current) == CUDA_SUCCESS && current == wanted) {
    return context;
  }
  // Never released: like the runtime, hyfft keeps a primary context until the process ends.
  check(HYFFT_DRIVER(cuDevicePrimaryCtxRetain)(&context, wanted), ordinal);
  return context;
}

bool enable_peer_access(CUcontext peer) {
  const CUresult status = HYFFT_DRIVER(cuCtxEnablePeerAccess)(peer, 0);
  return status == CUDA_SUCCESS || status == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

}  // namespace hyfft::cuda
