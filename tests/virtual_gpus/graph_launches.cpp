// Executable graphs.
#include <vector>

#include "tests/virtual_gpus/captures.hpp"
#include "tests/virtual_gpus/events.hpp"
#include "tests/virtual_gpus/graphs.hpp"
#include "tests/virtual_gpus/handles.hpp"
#include "tests/virtual_gpus/streams.hpp"

using namespace virtual_gpus;

namespace {

struct Executable {
  Graph graph;
  TaskPointer last_launch{};  // launches of one executable never overlap
};

using Executables = Handles<cudaGraphExec_t, Executable>;

/// A random order in which each node follows its predecessors. It is the order in which a hardware queue gets
/// the nodes, which CUDA leaves open. The nodes on a cycle are left out.
std::vector<const Node*> draw_order(const Graph& graph) {
  std::vector<std::vector<const Node*>> successors(graph.nodes.size());
  std::vector<std::size_t> missing;
  std::vector<const Node*> ready;
  for (const Node& node : graph.nodes) {
    for (const std::size_t predecessor : node.predecessors) successors[predecessor].push_back(&node);
    missing.push_back(node.predecessors.size());
    if (node.predecessors.empty()) ready.push_back(&node);
  }
  std::vector<const Node*> order;
  while (!ready.empty()) {
    std::swap(ready[draw(ready.size())], ready.back());
    order.push_back(ready.back());
    ready.pop_back();
    for (const Node* successor : successors[order.back()->index]) {
      if (--missing[successor->index] == 0) ready.push_back(successor);
    }
  }
  return order;
}

std::shared_ptr<Event> event_of_node(cudaEvent_t handle) try {
  return find_event(handle);
} catch (const Refusal&) {
  report_violation("a graph is launched after one of its events was destroyed");
}

// Event nodes take effect at the launch, as if the host had recorded and waited then.
void launch(const std::shared_ptr<Executable>& executable, Stream& stream) {
  enqueue(stream, {stream.context, "the start of a graph"}, executable->last_launch);
  std::vector<TaskPointer> tasks(executable->graph.nodes.size());
  for (const Node* node : draw_order(executable->graph)) {
    std::vector<TaskPointer> predecessors;
    predecessors.reserve(node->predecessors.size() + 2);
    for (const std::size_t predecessor : node->predecessors) predecessors.push_back(tasks[predecessor]);
    if (predecessors.empty()) predecessors.push_back(stream.last);
    if (node->awaited != nullptr) predecessors.push_back(event_of_node(node->awaited)->task);
    tasks[node->index] = submit(node->operation, std::move(predecessors));
    if (node->recorded != nullptr) {
      const auto event = event_of_node(node->recorded);
      event->task = tasks[node->index];
      event->capture = nullptr;
    }
  }
  const Operation end{stream.context, "the end of a graph", done_at_once([kept_until_then = executable] {})};
  enqueue(stream, end, submit(end, std::move(tasks)));
  executable->last_launch = stream.last;
}

}  // namespace

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t handle,
                                          unsigned long long /*flags*/) {
  return runtime_call([&] {
    current_context();
    const auto graph = find_graph(handle);
    require(draw_order(*graph).size() == graph->nodes.size(), cudaErrorInvalidValue);
    *executable = Executables::get().add(std::make_shared<Executable>(Executable{*graph}));
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return runtime_call([&] { Executables::get().remove(executable); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t handle) {
  return runtime_call([&] {
    const auto stream = find_stream(handle);
    refuse_if_capturing(*stream);
    launch(Executables::get().at(executable), *stream);
  });
}
