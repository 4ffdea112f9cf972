// The stand-ins for CUDA's runtime and driver, and for NVRTC.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include <functional>
#include <map>
#include <string_view>

#include "tests/faults/injector.hpp"

using namespace hyfft::faults;
using enum Resource;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
WRAP(cudaMalloc, cuda, cudaErrorMemoryAllocation, takes(memory));
WRAP(cudaHostAlloc, cuda, cudaErrorMemoryAllocation, takes(memory));
WRAP(cudaIpcOpenMemHandle, cuda, cudaErrorUnknown, takes(memory));
WRAP(cudaFree, cuda, cudaErrorUnknown, frees(memory));
WRAP(cudaFreeHost, cuda, cudaErrorUnknown, frees(memory));
WRAP(cudaIpcCloseMemHandle, cuda, cudaErrorUnknown, frees(memory));
WRAP(cudaIpcGetMemHandle, cuda, cudaErrorUnknown, plain);
WRAP(cudaHostRegister, cuda, cudaErrorUnknown, plain);
WRAP(cudaHostGetDevicePointer, cuda, cudaErrorUnknown, plain);
WRAP(cudaFuncGetAttributes, cuda, cudaErrorUnknown, plain);
WRAP(cudaMemGetInfo, cuda, cudaErrorUnknown, plain);
WRAP(cudaMemcpyAsync, cuda, cudaErrorUnknown, plain);
WRAP(cudaMemcpy2DAsync, cuda, cudaErrorUnknown, plain);
WRAP(cudaMemsetAsync, cuda, cudaErrorUnknown, plain);
WRAP(cudaPointerGetAttributes, cuda, cudaErrorUnknown, plain);

WRAP(cudaDeviceGetAttribute, cuda, cudaErrorUnknown, plain);
WRAP(cudaDeviceGetStreamPriorityRange, cuda, cudaErrorUnknown, plain);
WRAP(cudaStreamCreateWithPriority, cuda, cudaErrorUnknown, takes(streams));
WRAP(cudaStreamDestroy, cuda, cudaErrorUnknown, frees(streams));
WRAP(cudaStreamIsCapturing, cuda, cudaErrorUnknown, plain);
WRAP(cudaStreamSynchronize, cuda, cudaErrorUnknown, plain);
WRAP(cudaStreamWaitEvent, cuda, cudaErrorUnknown, plain);

WRAP(cudaEventCreateWithFlags, cuda, cudaErrorUnknown, takes(events));
WRAP(cudaEventDestroy, cuda, cudaErrorUnknown, frees(events));
WRAP(cudaEventRecord, cuda, cudaErrorUnknown, plain);
WRAP(cudaEventQuery, cuda, cudaErrorUnknown, polls);
WRAP(cudaEventSynchronize, cuda, cudaErrorUnknown, plain);
WRAP(cudaEventElapsedTime, cuda, cudaErrorUnknown, plain);

WRAP(cudaLaunchKernelExC, cuda, cudaErrorUnknown, plain);
WRAP(cudaPeekAtLastError, cuda, cudaErrorUnknown, plain);  // how CUB learns of its launches
WRAP(cudaGraphCreate, cuda, cudaErrorUnknown, takes(programs));
WRAP(cudaGraphAddKernelNode, cuda, cudaErrorUnknown, plain);
WRAP(cudaGraphAddMemsetNode, cuda, cudaErrorUnknown, plain);
WRAP(cudaGraphInstantiateWithFlags, cuda, cudaErrorUnknown, takes(programs));
WRAP(cudaGraphExecDestroy, cuda, cudaErrorUnknown, frees(programs));
WRAP(cudaGraphDestroy, cuda, cudaErrorUnknown, frees(programs));
WRAP(cudaGraphLaunch, cuda, cudaErrorUnknown, plain);

// hyfft looks the driver's functions and NVRTC's up by name.
#define LOOKED_UP(name, kind, result, behaviour)    \
  ORIGINAL(name, nullptr, kind, result, behaviour); \
  const Lookup lookup_##name(#name, Original_##name::real, stand_in<Original_##name>)

namespace {

struct Lookup {
  static inline std::map<std::string_view, std::function<void*(void*)>> all;

  template <class Pointer>
  Lookup(const char* name, Pointer& real, std::type_identity_t<Pointer> other) noexcept {
    all[name] = [&real, other](void* found) {
      real = reinterpret_cast<Pointer>(found);
      return reinterpret_cast<void*>(other);
    };
  }
};

LOOKED_UP(cuDeviceGet, cuda, CUDA_ERROR_UNKNOWN, plain);
LOOKED_UP(cuDevicePrimaryCtxRetain, cuda, CUDA_ERROR_UNKNOWN, plain);
// A failed switch leaves no context current, as a thread begins. With one left, hyfft would never switch
// again.
LOOKED_UP(cuCtxSetCurrent, cuda, (real(nullptr), CUDA_ERROR_UNKNOWN), polls);
LOOKED_UP(cuCtxEnablePeerAccess, cuda, CUDA_ERROR_UNKNOWN, plain);
LOOKED_UP(cuModuleLoadData, cuda, CUDA_ERROR_OUT_OF_MEMORY, takes(programs));
LOOKED_UP(cuModuleUnload, cuda, CUDA_ERROR_UNKNOWN, frees(programs));
LOOKED_UP(cuModuleGetFunction, cuda, CUDA_ERROR_UNKNOWN, plain);
LOOKED_UP(cuFuncSetAttribute, cuda, CUDA_ERROR_UNKNOWN, plain);
LOOKED_UP(cuGraphAddKernelNode_v2, cuda, CUDA_ERROR_UNKNOWN, plain);
LOOKED_UP(cuLaunchKernelEx, cuda, CUDA_ERROR_UNKNOWN, plain);
LOOKED_UP(cuTensorMapEncodeTiled, cuda, CUDA_ERROR_UNKNOWN, plain);
LOOKED_UP(nvrtcVersion, nvrtc, NVRTC_ERROR_INTERNAL_ERROR, plain);
LOOKED_UP(nvrtcCreateProgram, nvrtc, NVRTC_ERROR_OUT_OF_MEMORY, takes(programs));
LOOKED_UP(nvrtcDestroyProgram, nvrtc, NVRTC_ERROR_INTERNAL_ERROR, frees(programs));
LOOKED_UP(nvrtcCompileProgram, nvrtc, NVRTC_ERROR_OUT_OF_MEMORY, plain);
LOOKED_UP(nvrtcGetCUBINSize, nvrtc, NVRTC_ERROR_INTERNAL_ERROR, plain);
LOOKED_UP(nvrtcGetCUBIN, nvrtc, NVRTC_ERROR_INTERNAL_ERROR, plain);

}  // namespace

extern "C" void* __real_dlsym(void* library, const char* name);
extern "C" void* __wrap_dlsym(void* library, const char* name) {
  void* found = __real_dlsym(library, name);
  const auto lookup = Lookup::all.find(name);
  return found == nullptr || lookup == Lookup::all.end() ? found : lookup->second(found);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
