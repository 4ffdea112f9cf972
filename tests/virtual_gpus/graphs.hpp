// Graphs. A launch submits a task for each node, in the context in which that node was added.
#pragma once

#include <cuda_runtime_api.h>

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "tests/virtual_gpus/scheduler.hpp"

namespace virtual_gpus {

struct Node {
  Operation operation;
  cudaEvent_t awaited = nullptr;
  cudaEvent_t recorded = nullptr;
  bool is_kernel = false;
  std::size_t index = 0;  ///< in its graph
  std::vector<std::size_t> predecessors{};
};

struct Graph {
  std::deque<Node> nodes;
  std::vector<std::shared_ptr<void>> user_objects;

  cudaGraphNode_t add(Node node, std::span<const cudaGraphNode_t> predecessors);
  /// Refuses a node of another graph.
  Node& at(cudaGraphNode_t handle);
};

cudaGraph_t create_graph();
std::shared_ptr<Graph> find_graph(cudaGraph_t handle);
void destroy_graph(cudaGraph_t handle);

}  // namespace virtual_gpus
