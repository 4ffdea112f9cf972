// Launches a kernel on a stream or into a graph, and returns that launch's own status. `<<<>>>` reports
// through the runtime's last error, which may hold something that the caller left there.
#pragma once

#include <cuda_runtime.h>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/driver.hpp"
#include "kernels/cuda/graph.hpp"
#include "kernels/device/kernel.hpp"

namespace hyfft::cuda {

/// A kernel that may start early calls this before it touches global memory.
__device__ inline void await_earlier_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

/// Loads such a kernel, and returns how it may start. Loading it at its first launch could wait for a barrier
/// that is spinning.
template <class... Parameters>
Start load_for_early_start(void (*kernel)(Parameters...)) {
  const RelaxedCapture relaxed;
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel)), "loading a kernel");
  return attributes.ptxVersion >= 90 ? Start::early : Start::in_order;
}

template <class... Parameters>
cudaError_t launch_kernel(Start start, void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                          LaunchTarget target, Parameters... arguments) {
  // Each parameter is counted with the most padding that can come before it.
  static_assert(((sizeof(Parameters) + alignof(Parameters) - 1) + ...) <= max_parameter_bytes);
  if (target.branch() != nullptr) {
    void* addresses[] = {static_cast<void*>(&arguments)...};  // NOLINT(misc-const-correctness): CUDA's type
    cudaKernelNodeParams node{};
    node.func = reinterpret_cast<void*>(kernel);
    node.gridDim = blocks;
    node.blockDim = threads;
    node.kernelParams = addresses;
    return target.branch()->add_kernel(node, start);
  }
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = blocks;
  configuration.blockDim = threads;
  configuration.stream = target.stream();
  configuration.attrs = &early;
  configuration.numAttrs = start == Start::early ? 1 : 0;
  return cudaLaunchKernelEx(&configuration, kernel, arguments...);
}

template <class... Parameters>
cudaError_t launch_kernel(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                          LaunchTarget target, Parameters... arguments) {
  return launch_kernel(Start::in_order, kernel, blocks, threads, target, arguments...);
}

}  // namespace hyfft::cuda
