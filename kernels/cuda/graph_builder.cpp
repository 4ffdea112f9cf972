// Builds one CUDA graph from the work of several queues, which may be those of several GPUs.
#include <map>

#include "base/fail.hpp"
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/driver.hpp"
#include "kernels/cuda/graph.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/device/part.hpp"

namespace hyfft::cuda {
namespace {

constexpr const char* assembling = "building a graph";

/// The nodes that each event stands for.
using Records = std::map<const Event*, std::vector<cudaGraphNode_t>>;

class GraphQueue final : public Queue {
 public:
  GraphQueue(cudaGraph_t graph, Records& records) : branch_(graph), records_(records) {}

  void follow(Stream /*stream*/) override {}
  [[nodiscard]] bool is_capturing() const override { return true; }

 private:
  void do_launch(Kernel& kernel, const Operands& operands) override {
    kernel.run(LaunchTarget(branch_), operands);
  }
  void do_record(Event& event) override { records_[&event] = branch_.last_nodes(); }
  void do_wait(const Event& event) override { branch_.follow(records_[&event]); }
  void do_synchronize() override { fail("internal error: a graph that is being built cannot be waited for"); }

  GraphBranch branch_;
  Records& records_;
};

class ExecutableGraph final : public Kernel {
 public:
  explicit ExecutableGraph(cudaGraph_t graph) {
    const RelaxedCapture relaxed;
    check(cudaGraphInstantiateWithFlags(&executable_, graph, 0), assembling);
  }
  ~ExecutableGraph() override {  // CUDA lets a graph that is still running finish
    owning_context_.run([&] { cudaGraphExecDestroy(executable_); });
  }

  void run(LaunchTarget target, const Operands& /*operands*/) override {
    check(cudaGraphLaunch(executable_, target.stream()), "launching a graph");
  }

 private:
  cudaGraphExec_t executable_ = nullptr;
  OwningContext owning_context_;
};

class CudaGraphBuilder final : public GraphBuilder {
 public:
  CudaGraphBuilder() { check(cudaGraphCreate(&graph_, 0), assembling); }
  ~CudaGraphBuilder() override { cudaGraphDestroy(graph_); }

  [[nodiscard]] std::unique_ptr<Queue> make_queue() override {
    return std::make_unique<GraphQueue>(graph_, records_);
  }

  [[nodiscard]] std::unique_ptr<Kernel> finish() const override {
    std::size_t nodes = 0;
    check(cudaGraphGetNodes(graph_, nullptr, &nodes), assembling);
    return nodes > 1 ? std::make_unique<ExecutableGraph>(graph_) : nullptr;
  }

 private:
  cudaGraph_t graph_ = nullptr;
  Records records_;
};

}  // namespace

std::unique_ptr<GraphBuilder> make_graph_builder() { return std::make_unique<CudaGraphBuilder>(); }

}  // namespace hyfft::cuda
