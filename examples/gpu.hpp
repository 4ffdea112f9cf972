// The few CUDA calls that the examples with arrays of their own need.
#pragma once

#include <cuda_runtime.h>
#include <mpi.h>

#include <cstdio>
#include <hyfft/context.hpp>
#include <memory>
#include <stdexcept>
#include <vector>

namespace gpu {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
std::shared_ptr<T> allocate(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return {static_cast<T*>(memory), cudaFree};
}

/// Copies to or from the GPU, and returns when that is done.
template <class T>
void copy(T* to, const T* from, std::size_t count, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));
}

/// A whole program, in which each rank has one GPU. `run` says whether its result was right.
inline int run_on_each_rank(bool (*run)(int gpu, cudaStream_t stream)) {
  hyfft::choose_gpu();
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  // If the node has more GPUs than ranks, or fewer, the rank takes the first of its share.
  const hyfft::Device device = hyfft::Context(MPI_COMM_WORLD).devices().front();

  bool is_right = true;
  if (device == hyfft::Device::host()) {
    std::puts("skipped: there is no GPU");
  } else {
    check(cudaSetDevice(device.ordinal));
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    is_right = run(device.ordinal, stream);
    check(cudaStreamDestroy(stream));
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
}

}  // namespace gpu
