// Adds launches to a CUDA graph, node by node. hyfft never captures a stream of its own, because CUDA then
// fails, or crashes, when another thread synchronises the device.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <vector>

#include "kernels/device/kernel.hpp"

namespace hyfft::cuda {

/// A kernel that starts early must itself wait for the kernel before it.
enum class Start { in_order, early };

/// What a stream is to launches, in a graph: each node follows the one added before it. A node belongs to the
/// context that is current when it is added.
class GraphBranch {
 public:
  explicit GraphBranch(cudaGraph_t graph) : graph_(graph) {}

  /// For a kernel that nvcc compiled.
  [[nodiscard]] cudaError_t add_kernel(const cudaKernelNodeParams& kernel, Start start);
  /// For a kernel of a `Module`.
  void add_kernel(const CUDA_KERNEL_NODE_PARAMS& kernel, Start start);
  [[nodiscard]] cudaError_t add_zeroing(void* memory, std::size_t bytes);
  [[nodiscard]] cudaError_t add_copy(void* to, const void* from, std::size_t bytes);

  /// The nodes that the next one will follow.
  [[nodiscard]] const std::vector<cudaGraphNode_t>& last_nodes() const { return last_nodes_; }
  /// Makes the next node follow those too.
  void follow(const std::vector<cudaGraphNode_t>& nodes);

 private:
  /// The number of last nodes that a new kernel follows by ordinary edges.
  [[nodiscard]] std::size_t count_ordinary_edges(Start start) const;
  void append_kernel(cudaGraphNode_t node, Start start);
  void append(cudaGraphNode_t node);

  cudaGraph_t graph_;
  std::vector<cudaGraphNode_t> last_nodes_;
  bool ends_with_own_kernel_ = false;  // which is then the only last node
};

[[nodiscard]] cudaError_t launch_zeroing(LaunchTarget target, void* memory, std::size_t bytes);
[[nodiscard]] cudaError_t launch_copy(LaunchTarget target, void* to, const void* from, std::size_t bytes);

}  // namespace hyfft::cuda
