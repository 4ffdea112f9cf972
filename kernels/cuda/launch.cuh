// Launching with a status of the launch's own. `<<<>>>` reports through the runtime's last error, which may
// hold something that the caller left there.
#pragma once

#include <cuda_runtime.h>

namespace hyfft::cuda {

template <class... Parameters>
cudaError_t launch_kernel(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                          cudaStream_t stream, Parameters... arguments) {
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = blocks;
  configuration.blockDim = threads;
  configuration.stream = stream;
  return cudaLaunchKernelEx(&configuration, kernel, arguments...);
}

}  // namespace hyfft::cuda
