// A caller's streams, arrays and graphs.
#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <functional>
#include <hyfft/hyfft.hpp>
#include <memory>
#include <string>

#include "tests/support/reference.hpp"

#define EXPECT_CUDA(call) EXPECT_EQ((call), cudaSuccess)

namespace hyfft::test {

using Complex = std::complex<double>;

inline Context one_gpu() { return Context({Device::cuda(0)}); }
inline Index3 halved(const Index3& size) { return {size[0], size[1], size[2] / 2 + 1}; }

/// The message of the Error that `work` throws, or "no error".
std::string refusal_of(const std::function<void()>& work);

class CallersStream {
 public:
  explicit CallersStream(unsigned flags = cudaStreamNonBlocking);
  operator cudaStream_t() const { return stream_.get(); }

  /// What is enqueued from now on starts some milliseconds late.
  void delay() const;
  /// What is enqueued from now on follows what `other` has so far.
  void follow(const CallersStream& other) const;

 private:
  std::shared_ptr<CUstream_st> stream_;
};

/// An executable of what `work` enqueues. The graph itself is destroyed at once.
class CapturedGraph {
 public:
  CapturedGraph(const CallersStream& stream, const std::function<void()>& work);
  void launch(const CallersStream& stream) const;

 private:
  std::shared_ptr<CUgraphExec_st> executable_;
};

/// A dense grid on the GPU, of `double` or `Complex`. It starts as NaN.
template <class T>
class GpuGrid {
 public:
  explicit GpuGrid(const Index3& size) : size_(size), bytes_(size[0] * size[1] * size[2] * sizeof(T)) {
    void* memory = nullptr;
    EXPECT_CUDA(cudaMalloc(&memory, bytes_));
    memory_.reset(static_cast<T*>(memory), cudaFree);
    poison();
  }

  [[nodiscard]] T* data() const { return memory_.get(); }

  void fill(const Grid& values) const {
    EXPECT_CUDA(cudaMemcpy(data(), narrow<T>(values).data(), bytes_, cudaMemcpyDefault));
    EXPECT_CUDA(cudaDeviceSynchronize());
  }

  void copy_from(const GpuGrid& other, const CallersStream& stream) const {
    EXPECT_CUDA(cudaMemcpyAsync(data(), other.data(), bytes_, cudaMemcpyDefault, stream));
  }

  /// Waits for the GPU, gives the relative L2 error, and poisons the grid again.
  [[nodiscard]] double take_error(const Grid& expected) const {
    std::vector<T> found(bytes_ / sizeof(T));
    EXPECT_CUDA(cudaDeviceSynchronize());
    EXPECT_CUDA(cudaMemcpy(found.data(), data(), bytes_, cudaMemcpyDefault));
    poison();
    EXPECT_EQ(expected.size, size_);
    long double error = 0;
    long double norm = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      error += std::norm(Precise(found[i]) - expected.values[i]);
      norm += std::norm(expected.values[i]);
    }
    return static_cast<double>(std::sqrt(error / norm));
  }

 private:
  void poison() const {
    EXPECT_CUDA(cudaMemset(data(), 0xff, bytes_));
    EXPECT_CUDA(cudaDeviceSynchronize());
  }

  Index3 size_;
  std::size_t bytes_;
  std::shared_ptr<T> memory_;
};

}  // namespace hyfft::test
