// Replays a kernel's launches as one CUDA graph.
#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/driver.hpp"
#include "kernels/cuda/graph.hpp"
#include "kernels/cuda/kernels.hpp"

namespace hyfft::cuda {
namespace {

/// A graph has its arguments built in, so there is one for each set of operands that has been seen twice
/// lately. A caller who keeps bringing new arrays gets plain launches, and pays for no graph.
class Replay final : public Kernel {
 public:
  Replay(std::unique_ptr<Kernel> kernel, const Operands& like) : kernel_(std::move(kernel)) {
    for (Entry& entry : entries_)
      entry.operands = {std::vector<Address>(like.loads.size()), std::vector<Address>(like.stores.size())};
  }

  ~Replay() override {
    owning_context_.run([&] { std::ranges::for_each(entries_, &Entry::erase); });
  }

  [[nodiscard]] std::string name() const override { return kernel_->name(); }
  [[nodiscard]] Index scratch_bytes() const override { return kernel_->scratch_bytes(); }

  void run(LaunchTarget target, const Operands& operands) override {
    const bool can_replay = is_worth_it_ && target.graph() == nullptr && !is_capturing(target.stream());
    if (cudaGraphExec_t graph = can_replay ? graph_for(operands) : nullptr) {
      check(cudaGraphLaunch(graph, target.stream()), "launching a graph");
    } else {
      kernel_->run(target, operands);
    }
  }

 private:
  struct Entry {
    Operands operands;
    cudaGraphExec_t graph = nullptr;
    std::uint64_t last_use = 0;

    [[nodiscard]] bool is_for(const Operands& other) const {
      const auto are_same = [](const auto& a, const auto& b) {
        return std::ranges::equal(a, b, {}, &Address::pointer, &Address::pointer);
      };
      return are_same(operands.loads, other.loads) && are_same(operands.stores, other.stores) &&
             operands.scratch.pointer == other.scratch.pointer &&
             operands.cell.pointer == other.cell.pointer && operands.sums.pointer == other.sums.pointer;
    }
    void erase() {  // CUDA lets a graph that is still running finish
      if (graph != nullptr) cudaGraphExecDestroy(std::exchange(graph, nullptr));
    }
  };

  cudaGraphExec_t graph_for(const Operands& operands) {
    auto* entry = std::ranges::find_if(entries_, [&](const Entry& one) { return one.is_for(operands); });
    if (entry == entries_.end()) {
      entry = std::ranges::min_element(entries_, {}, &Entry::last_use);
      if (entry->graph != nullptr && ++evictions_ > most_evictions) is_worth_it_ = false;
      entry->erase();
      entry->operands = operands;
    } else if (entry->graph == nullptr) {
      entry->graph = build(operands);
      is_worth_it_ = entry->graph != nullptr;
    }
    entry->last_use = ++uses_;
    return entry->graph;
  }

  // Plain launches do the same work, so a graph that cannot be had is no failure.
  cudaGraphExec_t build(const Operands& operands) {
    try {
      Graph graph;
      kernel_->run(LaunchTarget(graph), operands);
      return graph.nodes() > 1 ? graph.instantiate() : nullptr;
    } catch (const Error&) {
      return nullptr;
    }
  }

  static constexpr std::size_t most_entries = 8;
  static constexpr int most_evictions = 32;

  std::unique_ptr<Kernel> kernel_;
  std::array<Entry, most_entries> entries_;
  std::uint64_t uses_ = 0;
  int evictions_ = 0;
  bool is_worth_it_ = true;
  OwningContext owning_context_;
};

}  // namespace

std::unique_ptr<Kernel> make_replay(std::unique_ptr<Kernel> kernel, const Operands& like) {
  return std::make_unique<Replay>(std::move(kernel), like);
}

}  // namespace hyfft::cuda
