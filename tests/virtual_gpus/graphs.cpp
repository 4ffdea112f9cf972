#include "tests/virtual_gpus/graphs.hpp"

#include <algorithm>

#include "tests/virtual_gpus/copies.hpp"
#include "tests/virtual_gpus/events.hpp"
#include "tests/virtual_gpus/handles.hpp"
#include "tests/virtual_gpus/launches.hpp"

namespace virtual_gpus {
namespace {

using Graphs = Handles<cudaGraph_t, Graph>;

/// The caller's reference. Its deleter runs when graphs and their launches have dropped theirs too.
using UserObjects = Handles<CUuserObject, void*>;

void add_edge(Node& from, Node& to) {
  require(std::ranges::count(to.predecessors, from.index) == 0, cudaErrorInvalidValue);
  if (machine().ignored == Ignored::edges && from.operation.context != to.operation.context) return;
  to.predecessors.push_back(from.index);
}

void add_edges(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
               std::size_t count) {
  const auto graph = find_graph(handle);
  for (std::size_t i = 0; i < count; ++i) add_edge(graph->at(from[i]), graph->at(to[i]));
}

}  // namespace

cudaGraphNode_t Graph::add(Node node, std::span<const cudaGraphNode_t> predecessors) {
  node.index = nodes.size();
  for (cudaGraphNode_t predecessor : predecessors) add_edge(at(predecessor), node);
  return reinterpret_cast<cudaGraphNode_t>(&nodes.emplace_back(std::move(node)));
}

Node& Graph::at(cudaGraphNode_t handle) {
  auto* node = reinterpret_cast<Node*>(handle);
  require(node != nullptr && node->index < nodes.size() && &nodes[node->index] == node,
          cudaErrorInvalidValue);
  return *node;
}

cudaGraph_t create_graph() { return Graphs::get().add(std::make_shared<Graph>()); }
std::shared_ptr<Graph> find_graph(cudaGraph_t handle) { return Graphs::get().at(handle); }
void destroy_graph(cudaGraph_t handle) { Graphs::get().remove(handle); }

}  // namespace virtual_gpus

using namespace virtual_gpus;

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return runtime_call([&] {
    current_context();
    *graph = create_graph();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call([&] { destroy_graph(graph); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return runtime_call([&] {
    require(nodes == nullptr, cudaErrorNotSupported);
    *count = find_graph(graph)->nodes.size();
  });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     std::size_t count, void* to, const void* from, std::size_t bytes,
                                     cudaMemcpyKind /*kind*/) {
  return runtime_call([&] {
    *node = find_graph(graph)->add({make_copy(current_context(), to, from, bytes)}, {after, count});
  });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaMemsetParams* memset) {
  return runtime_call([&] {
    require(memset->elementSize == 1 && memset->height == 1, cudaErrorNotSupported);
    *node = find_graph(graph)->add(
        {make_memset(current_context(), memset->dst, static_cast<int>(memset->value), memset->width)},
        {after, count});
  });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                        const cudaGraphNode_t* after, std::size_t count, cudaEvent_t event) {
  return runtime_call([&] {
    *node = find_graph(graph)->add(
        {.operation = {find_event(event)->context, "an event's record"}, .recorded = event}, {after, count});
  });
}

// CUDA 13's headers give these names to later variants.
#undef cuGraphAddDependencies
#undef cuGraphRemoveDependencies

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name
extern "C" CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                           std::size_t count) {
  return driver_call([&] { add_edges(graph, from, to, count); });
}

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name
extern "C" CUresult cuGraphRemoveDependencies(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to,
                                              std::size_t count) {
  return driver_call([&] {
    const auto graph = find_graph(handle);
    for (std::size_t i = 0; i < count; ++i)
      require(std::erase(graph->at(to[i]).predecessors, graph->at(from[i]).index) == 1,
              cudaErrorInvalidValue);
  });
}

CUresult cuGraphAddDependencies_v2(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* edges, std::size_t count) {
  return driver_call([&] {
    const auto graph = find_graph(handle);
    for (std::size_t i = 0; i < count; ++i) {
      if (edges == nullptr || edges[i].type != CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC) continue;
      const Node& first = graph->at(from[i]);
      const Node& second = graph->at(to[i]);
      enforce(first.is_kernel && second.is_kernel && first.operation.context == second.operation.context,
              "an early start needs two kernels of one context");
      check_early_start(*second.operation.context);
    }
    add_edges(handle, from, to, count);
  });
}

CUresult cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned references,
                            unsigned /*flags*/) {
  return driver_call([&] {
    require(references == 1, cudaErrorNotSupported);
    *object = UserObjects::get().add({new void*(data), [destroy](void* const* held) {
                                        destroy(*held);
                                        delete held;
                                      }});
  });
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned /*count*/, unsigned /*flags*/) {
  return driver_call([&] { find_graph(graph)->user_objects.emplace_back(UserObjects::get().at(object)); });
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned /*count*/) {
  return driver_call([&] { UserObjects::get().remove(object); });
}
