#include "kernels/device/cuda_driver.hpp"

#include "kernels/cuda/shared_library.hpp"
#include "kernels/fail.hpp"

namespace hyfft::cuda {
namespace {

const SharedLibrary& driver() {
  static const SharedLibrary& library =
      *new SharedLibrary("libcuda.so.1");  // destructors use it to the very end
  return library;
}

#define HYFFT_DRIVER(function) HYFFT_FIND(driver(), function)

void check(CUresult status, const char* doing) {
  if (status == CUDA_SUCCESS) return;
  const char* text = "unknown error";
  HYFFT_DRIVER(cuGetErrorString)(status, &text);
  fail("CUDA failed while {}: {}", doing, text);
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
  check(HYFFT_DRIVER(cuDeviceGet)(&wanted, ordinal), "opening a GPU");
  CUcontext context = current_context();
  CUdevice current = 0;
  if (context != nullptr && HYFFT_DRIVER(cuCtxGetDevice)(&current) == CUDA_SUCCESS && current == wanted) {
    return context;
  }
  // Never released: like the runtime, hyfft keeps a primary context until the process ends.
  check(HYFFT_DRIVER(cuDevicePrimaryCtxRetain)(&context, wanted), "opening a GPU");
  return context;
}

bool enable_peer_access(CUcontext peer) {
  const CUresult status = HYFFT_DRIVER(cuCtxEnablePeerAccess)(peer, 0);
  return status == CUDA_SUCCESS || status == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

Module::Module(const std::string& code, const char* name, int shared_bytes)
    : module_(nullptr,
              [home = Home()](CUmodule module) { home.run([&] { HYFFT_DRIVER(cuModuleUnload)(module); }); }),
      shared_bytes_(shared_bytes) {
  CUmodule module = nullptr;
  check(HYFFT_DRIVER(cuModuleLoadData)(&module, code.data()), "loading a kernel");
  module_.reset(module);
  check(HYFFT_DRIVER(cuModuleGetFunction)(&function_, module, name), "loading a kernel");
  check(HYFFT_DRIVER(cuFuncSetAttribute)(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         shared_bytes),
        "loading a kernel");
}

void Module::launch(unsigned blocks, unsigned threads, CUstream stream, void* argument,
                    bool may_start_early) const {
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig launch{blocks,
                              1,
                              1,
                              threads,
                              1,
                              1,
                              static_cast<unsigned>(shared_bytes_),
                              stream,
                              &early,
                              may_start_early ? 1U : 0U};
  check(HYFFT_DRIVER(cuLaunchKernelEx)(&launch, function_, &argument, nullptr), "launching a transform");
}

}  // namespace hyfft::cuda
