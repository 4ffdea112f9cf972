// A CUDA graph that is built node by node. hyfft never captures a stream of its own, because CUDA then fails,
// or crashes, when another thread synchronises the device.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/device/kernel.hpp"

namespace hyfft::cuda {

/// Each node follows the one added before it, as launches on a stream do.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// For a kernel that nvcc compiled.
  [[nodiscard]] cudaError_t add_kernel(const cudaKernelNodeParams& kernel);
  /// For a kernel of a `Module`. One that may start early must itself wait for the kernel before it.
  void add_kernel(const CUDA_KERNEL_NODE_PARAMS& kernel, bool may_start_early);
  [[nodiscard]] cudaError_t add_zeroing(void* memory, std::size_t bytes);
  [[nodiscard]] cudaError_t add_copy(void* to, const void* from, std::size_t bytes);

  [[nodiscard]] int nodes() const { return nodes_; }

  /// The caller destroys it. It does not depend on this object.
  [[nodiscard]] cudaGraphExec_t instantiate() const;

 private:
  [[nodiscard]] std::size_t dependencies() const { return last_ == nullptr ? 0 : 1; }
  void append(cudaGraphNode_t node, bool is_kernel);

  cudaGraph_t graph_ = nullptr;
  cudaGraphNode_t last_ = nullptr;
  bool ends_with_kernel_ = false;
  int nodes_ = 0;
};

[[nodiscard]] cudaError_t launch_zeroing(LaunchTarget target, void* memory, std::size_t bytes);
[[nodiscard]] cudaError_t launch_copy(LaunchTarget target, void* to, const void* from, std::size_t bytes);

}  // namespace hyfft::cuda
