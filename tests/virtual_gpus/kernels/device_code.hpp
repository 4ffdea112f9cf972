// What the host's compiler needs to read the .cu files, and the way to list their kernels for launches to
// find.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <typeinfo>
#include <utility>

#include "tests/virtual_gpus/kernels/threads.hpp"
#include "tests/virtual_gpus/launches.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's, CUB's and Thrust's names
#undef __shared__
#undef __launch_bounds__
#undef __grid_constant__
#define __shared__ static  // one block runs at a time
#define __launch_bounds__(...)
#define __grid_constant__

inline void __syncthreads() { virtual_gpus::wait_for_block(); }

inline int __syncthreads_or(int mine) {
  static int any = 0;
  any |= mine;
  __syncthreads();
  const int result = any;
  __syncthreads();
  any = 0;
  __syncthreads();
  return result;
}

/// Unlike on a GPU, all threads of the block must call it.
template <class T>
T __shfl_sync(unsigned /*lanes*/, T value, unsigned lane) {
  static std::array<T, 1024> values;
  values[threadIdx.x] = value;
  __syncthreads();
  if (lane < 32) value = values[threadIdx.x / 32 * 32 + lane];
  __syncthreads();
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned lanes, T value, unsigned mask) {
  return __shfl_sync(lanes, value, threadIdx.x % 32 ^ mask);
}

template <class T>
T __shfl_down_sync(unsigned lanes, T value, unsigned distance) {
  return __shfl_sync(lanes, value, threadIdx.x % 32 + distance);
}

template <class T>
T __shfl_up_sync(unsigned lanes, T value, unsigned distance) {
  return __shfl_sync(lanes, value, threadIdx.x % 32 - distance);
}

template <class T>
T atomicAdd(T* sum, T value) {
  return std::exchange(*sum, *sum + value);
}

inline int atomicMax(int* most, int value) { return std::exchange(*most, std::max(*most, value)); }

template <class T>
void __stwb(T* place, T value) {
  *place = value;
}

inline std::uint64_t __umul64hi(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
}

namespace cub {

template <class Value, int Threads>
struct BlockReduce {
  using TempStorage = std::array<Value, Threads>;

  explicit BlockReduce(TempStorage& storage) : values(storage) {}

  Value Sum(Value mine) {
    values[threadIdx.x] = mine;
    __syncthreads();
    return threadIdx.x == 0 ? std::accumulate(values.begin(), values.end(), Value{}) : mine;
  }

  TempStorage& values;
};

// Only host code names these, and it is never called here.
namespace DeviceReduce {
cudaError_t Sum(...);
}
}  // namespace cub

namespace thrust {
template <class T>
using counting_iterator = T;
int make_transform_iterator(...);
}  // namespace thrust
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace virtual_gpus {

template <class... Parameters>
Binder binder_of(void (*kernel)(Parameters...)) {
  return [kernel](dim3 blocks, dim3 threads, void** arguments) {
    const auto values = [&]<std::size_t... Places>(std::index_sequence<Places...>) {
      return std::tuple<Parameters...>(*static_cast<Parameters*>(arguments[Places])...);
    }(std::index_sequence_for<Parameters...>{});
    return done_at_once([=] { run_grid(blocks, threads, [&] { std::apply(kernel, values); }); });
  };
}

template <auto Kernel>
struct KernelName {};

template <auto... Kernels>
void list_kernels() {
  (list_kernel({kernel_name_in(typeid(KernelName<Kernels>).name())}, binder_of(Kernels)), ...);
}

}  // namespace virtual_gpus
