// What the program's CUDA files share.
#pragma once

#include <cuda_runtime.h>

#include <hyfft/types.hpp>
#include <memory>
#include <string>

namespace app {

constexpr unsigned whole_warp = 0xFFFFFFFF;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw hyfft::Error(std::string("CUDA failed: ") + cudaGetErrorString(status));
}

/// Allocates on the current device.
template <class T>
std::shared_ptr<T> device_array(hyfft::Index count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return {memory, cudaFree};
}

}  // namespace app
