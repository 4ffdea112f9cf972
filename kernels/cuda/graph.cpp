#include "kernels/cuda/graph.hpp"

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

Graph::Graph() { check(cudaGraphCreate(&graph_, 0), building); }

Graph::~Graph() { cudaGraphDestroy(graph_); }

void Graph::append(cudaGraphNode_t node, bool is_kernel) {
  last_ = node;
  ends_with_kernel_ = is_kernel;
  ++nodes_;
}

cudaError_t Graph::add_kernel(const cudaKernelNodeParams& kernel) {
  cudaGraphNode_t node = nullptr;
  const cudaError_t status = cudaGraphAddKernelNode(&node, graph_, &last_, dependencies(), &kernel);
  append(node, true);
  return status;
}

void Graph::add_kernel(const CUDA_KERNEL_NODE_PARAMS& kernel, bool may_start_early) {
  const bool starts_early = may_start_early && ends_with_kernel_;
  cudaGraphNode_t node = nullptr;
  check(HYFFT_DRIVER(cuGraphAddKernelNode)(&node, graph_, &last_, starts_early ? 0 : dependencies(), &kernel),
        building);
  if (starts_early) add_early_edge(graph_, last_, node);
  append(node, true);
}

cudaError_t Graph::add_zeroing(void* memory, std::size_t bytes) {
  const cudaMemsetParams zeros{
      .dst = memory, .pitch = 0, .value = 0, .elementSize = 1, .width = bytes, .height = 1};
  cudaGraphNode_t node = nullptr;
  const cudaError_t status = cudaGraphAddMemsetNode(&node, graph_, &last_, dependencies(), &zeros);
  append(node, false);
  return status;
}

cudaError_t Graph::add_copy(void* to, const void* from, std::size_t bytes) {
  cudaGraphNode_t node = nullptr;
  const cudaError_t status =
      cudaGraphAddMemcpyNode1D(&node, graph_, &last_, dependencies(), to, from, bytes, cudaMemcpyDefault);
  append(node, false);
  return status;
}

cudaGraphExec_t Graph::instantiate() const {
  const RelaxedCapture relaxed;
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph_, 0), building);
  return executable;
}

cudaError_t launch_zeroing(LaunchTarget target, void* memory, std::size_t bytes) {
  if (Graph* graph = target.graph()) return graph->add_zeroing(memory, bytes);
  return cudaMemsetAsync(memory, 0, bytes, target.stream());
}

cudaError_t launch_copy(LaunchTarget target, void* to, const void* from, std::size_t bytes) {
  if (Graph* graph = target.graph()) return graph->add_copy(to, from, bytes);
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, target.stream());
}

}  // namespace hyfft::cuda
