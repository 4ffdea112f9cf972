// What OpenMM's CUDA platform needs to run on the virtual GPUs: the driver's calls, by way of the runtime's.
//
// Of OpenMM's own kernels, only those that clear buffers and set positions do anything. So its host code, its
// streams and its order of the atoms are real, and all forces and energies from the GPU are the plugin's.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <nvrtc.h>

#include <bit>
#include <cstdio>
#include <list>
#include <string>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name
extern "C" CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device);

namespace {

thread_local std::vector<CUcontext> contexts_below;

CUresult as_result(cudaError_t status) { return static_cast<CUresult>(status); }

void* as_pointer(CUdeviceptr address) { return std::bit_cast<void*>(address); }

template <class T>
T argument(void** arguments, int index) {
  return *static_cast<T*>(arguments[index]);
}

/// The arguments are pairs of a buffer and its number of words.
cudaError_t clear(int buffers, void** arguments, CUstream stream) {
  cudaError_t status = cudaSuccess;
  for (int i = 0; i < buffers && status == cudaSuccess; ++i)
    status = cudaMemsetAsync(argument<void*>(arguments, 2 * i), 0, 4UL * argument<int>(arguments, 2 * i + 1),
                             stream);
  return status;
}

/// From three reals for each atom to four.
cudaError_t copy_vectors(std::size_t real, void** arguments, CUstream stream) {
  return cudaMemcpy2DAsync(argument<void*>(arguments, 1), 4 * real, argument<void*>(arguments, 0), 3 * real,
                           3 * real, argument<int>(arguments, 2), cudaMemcpyDefault, stream);
}

cudaError_t run(const std::string& kernel, void** arguments, CUstream stream) {
  if (kernel == "clearBuffer") return clear(1, arguments, stream);
  if (kernel == "clearTwoBuffers") return clear(2, arguments, stream);
  if (kernel == "clearThreeBuffers") return clear(3, arguments, stream);
  if (kernel == "clearFourBuffers") return clear(4, arguments, stream);
  if (kernel == "copyFloatBuffer") return copy_vectors(sizeof(float), arguments, stream);
  if (kernel == "copyDoubleBuffer") return copy_vectors(sizeof(double), arguments, stream);
  return cudaSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter,readability-inconsistent-declaration-parameter-name)

CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) { return as_result(cudaGetDeviceCount(count)); }

CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  std::snprintf(name, room, "Virtual GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: *value = 1'000'000; break;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X: *value = 1024; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: *value = 48 << 10; break;
    default: return as_result(cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device));
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return as_result(cudaDeviceCanAccessPeer(can, device, peer));
}

CUresult cuCtxPushCurrent(CUcontext context) {
  cuCtxGetCurrent(&contexts_below.emplace_back());
  return cuCtxSetCurrent(context);
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  cuCtxGetCurrent(context);
  cuCtxSetCurrent(contexts_below.back());
  contexts_below.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams*, unsigned flags, CUdevice device) {
  cuCtxGetCurrent(&contexts_below.emplace_back());
  return cuCtxCreate_v2(context, flags, device);
}

CUresult cuCtxSetCacheConfig(CUfunc_cache) { return CUDA_SUCCESS; }
extern "C" CUresult cuProfilerStop() { return CUDA_SUCCESS; }  // NOLINT(readability-identifier-naming)

// New memory holds zeros, which stand for the sums that no kernel writes.
CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  void* pointer = nullptr;
  if (cudaMalloc(&pointer, bytes) != cudaSuccess) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = std::bit_cast<CUdeviceptr>(pointer);
  cudaMemsetAsync(pointer, 0, bytes);
  return as_result(cudaStreamSynchronize(nullptr));
}

CUresult cuMemFree(CUdeviceptr address) { return as_result(cudaFree(as_pointer(address))); }

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return as_result(cudaHostAlloc(pointer, bytes, flags));
}

CUresult cuMemFreeHost(void* pointer) { return as_result(cudaFreeHost(pointer)); }

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned) {
  *address = std::bit_cast<CUdeviceptr>(pointer);
  return CUDA_SUCCESS;
}

// From pageable memory, CUDA may return before the bytes have arrived.
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  const auto* first = static_cast<const std::byte*>(from);
  const std::vector<std::byte> pageable(first, first + bytes);
  return as_result(cudaMemcpyAsync(as_pointer(to), pageable.data(), bytes, cudaMemcpyDefault));
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  return as_result(cudaMemcpy(to, as_pointer(from), bytes, cudaMemcpyDefault));
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return as_result(cudaMemcpyAsync(to, as_pointer(from), bytes, cudaMemcpyDefault, stream));
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return cuMemcpyDtoHAsync(as_pointer(to), from, bytes, stream);
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return as_result(cudaStreamCreateWithFlags(stream, flags));
}
CUresult cuStreamDestroy(CUstream stream) { return as_result(cudaStreamDestroy(stream)); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return as_result(cudaStreamWaitEvent(stream, event, flags));
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return as_result(cudaEventCreateWithFlags(event, flags));
}
CUresult cuEventDestroy(CUevent event) { return as_result(cudaEventDestroy(event)); }
CUresult cuEventRecord(CUevent event, CUstream stream) { return as_result(cudaEventRecord(event, stream)); }
CUresult cuEventSynchronize(CUevent event) { return as_result(cudaEventSynchronize(event)); }

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  *architectures = 90;
  return NVRTC_SUCCESS;
}

// OpenMM takes any module for one that it has cached, and so compiles none.
CUresult cuModuleLoad(CUmodule*, const char*) { return CUDA_SUCCESS; }

// A function is its name.
CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  static std::list<std::string> names;
  *function = reinterpret_cast<CUfunction>(&names.emplace_back(name));
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* most_threads, CUfunction_attribute, CUfunction) {
  *most_threads = 1024;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, CUstream stream, void** arguments, void**) {
  return as_result(run(*reinterpret_cast<const std::string*>(function), arguments, stream));
}

// OpenMM plans its transforms in any case, but with the plugin it runs none.
cufftResult cufftPlan3d(cufftHandle* plan, int, int, int, cufftType) { return cufftCreate(plan); }

// NOLINTEND(readability-named-parameter,readability-inconsistent-declaration-parameter-name)
