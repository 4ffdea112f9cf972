#include "kernels/cuda/graph.hpp"

#include <algorithm>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/driver.hpp"

namespace hyfft::cuda {
namespace {

constexpr const char* building = "building a graph";

// Edges that let a kernel start early came with CUDA 12.3.
void add_early_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to) {
#if CUDA_VERSION >= 12030
  CUgraphEdgeData edge{};
  edge.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
  edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  check(HYFFT_DRIVER(cuGraphAddDependencies_v2)(graph, &from, &to, &edge, 1), building);
#else
  check(cudaGraphAddDependencies(graph, &from, &to, 1), building);
#endif
}

}  // namespace

void GraphBranch::follow(const std::vector<cudaGraphNode_t>& nodes) {
  for (cudaGraphNode_t node : nodes) {
    if (std::ranges::count(last_nodes_, node) != 0) continue;
    last_nodes_.push_back(node);
    ends_with_own_kernel_ = false;
  }
}

std::size_t GraphBranch::count_ordinary_edges(Start start) const {
  return start == Start::early && ends_with_own_kernel_ ? 0 : last_nodes_.size();
}

void GraphBranch::append_kernel(cudaGraphNode_t node, Start start) {
  if (count_ordinary_edges(start) < last_nodes_.size()) add_early_edge(graph_, last_nodes_.front(), node);
  append(node);
  ends_with_own_kernel_ = true;
}

void GraphBranch::append(cudaGraphNode_t node) {
  last_nodes_.assign(1, node);
  ends_with_own_kernel_ = false;
}

cudaError_t GraphBranch::add_kernel(const cudaKernelNodeParams& kernel, Start start) {
  cudaGraphNode_t node = nullptr;
  const cudaError_t status =
      cudaGraphAddKernelNode(&node, graph_, last_nodes_.data(), count_ordinary_edges(start), &kernel);
  if (status == cudaSuccess) append_kernel(node, start);
  return status;
}

void GraphBranch::add_kernel(const CUDA_KERNEL_NODE_PARAMS& kernel, Start start) {
  cudaGraphNode_t node = nullptr;
  check(HYFFT_DRIVER(cuGraphAddKernelNode)(&node, graph_, last_nodes_.data(), count_ordinary_edges(start),
                                           &kernel),
        building);
  append_kernel(node, start);
}

cudaError_t GraphBranch::add_zeroing(void* memory, std::size_t bytes) {
  const cudaMemsetParams zeros{
      .dst = memory, .pitch = 0, .value = 0, .elementSize = 1, .width = bytes, .height = 1};
  cudaGraphNode_t node = nullptr;
  const cudaError_t status =
      cudaGraphAddMemsetNode(&node, graph_, last_nodes_.data(), last_nodes_.size(), &zeros);
  append(node);
  return status;
}

cudaError_t GraphBranch::add_copy(void* to, const void* from, std::size_t bytes) {
  cudaGraphNode_t node = nullptr;
  const cudaError_t status = cudaGraphAddMemcpyNode1D(&node, graph_, last_nodes_.data(), last_nodes_.size(),
                                                      to, from, bytes, cudaMemcpyDefault);
  append(node);
  return status;
}

cudaError_t launch_zeroing(LaunchTarget target, void* memory, std::size_t bytes) {
  if (GraphBranch* branch = target.branch()) return branch->add_zeroing(memory, bytes);
  return cudaMemsetAsync(memory, 0, bytes, target.stream());
}

cudaError_t launch_copy(LaunchTarget target, void* to, const void* from, std::size_t bytes) {
  if (GraphBranch* branch = target.branch()) return branch->add_copy(to, from, bytes);
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, target.stream());
}

}  // namespace hyfft::cuda
