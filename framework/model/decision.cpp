#include "framework/model/decision.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "framework/model/estimate.hpp"

namespace hyfft::model {
namespace {

using planner::Decomposition;

Decomposition find_decomposition(const planner::Task& task, const planner::Machine& nodes,
                                 const std::string& name) {
  for (Decomposition& decomposition : list_decompositions(task, nodes)) {
    if (name_of(decomposition) == name) return std::move(decomposition);
  }
  fail("this problem has no stages '{}'", name);
}

// Cuts both decompositions as `choose_cut` says, except for what the overrides have fixed.
template <class ChooseCut>
Decision with_cuts(Decision decision, const Topology& topology, const Overrides& overrides,
                   ChooseCut choose_cut) {
  for (Decomposition* decomposition : {&decision.forward, &decision.convolution}) {
    if (decomposition->stages.empty()) continue;
    planner::Cut cut = choose_cut(*decomposition);
    cut.first = overrides.first_cut.value_or(cut.first);
    cut_into_chunks(*decomposition, cut, topology.chunking(decision.fixed_chunks), topology.ipc_groups);
  }
  return decision;
}

}  // namespace

int Decision::most_chunks() const {
  int chunks = 1;
  for (const Decomposition* decomposition : {&forward, &convolution}) {
    for (const planner::Stage& stage : decomposition->stages) chunks = std::max(chunks, stage.chunks);
  }
  return chunks;
}

// The decomposition fixes the layouts of open sides, which must not change with the links or the chunks. So
// it is chosen as if all parts of a node reached each other.
Decision decide(const planner::Task& task, const Decomposition& usual, const Topology& topology,
                const Overrides& overrides) {
  Decision decision{.fixed_chunks = overrides.chunks};
  decision.forward = overrides.stages.empty() ? choose_decomposition(task, usual, topology.with_best_links())
                                              : find_decomposition(task, topology.nodes, overrides.stages);
  if (!task.multipliers.empty()) decision.convolution = there_and_back(decision.forward, task);
  const Estimator estimator(topology, overrides.chunks);
  return with_cuts(std::move(decision), topology, overrides,
                   [&](const Decomposition& decomposition) { return estimator.choose_cut(decomposition); });
}

std::optional<Decision> with_less_workspace(Decision decision, const Topology& topology,
                                            const Overrides& overrides) {
  const int chunks = decision.most_chunks();
  if (chunks < planner::max_chunks && chunks >= decision.fixed_chunks) {
    decision.fixed_chunks = std::min(2 * chunks, planner::max_chunks);
  } else if (decision.forward.has_narrow_grids && topology.ipc_groups.ranks() > 1) {
    decision.forward.has_narrow_grids = decision.convolution.has_narrow_grids = false;
    decision.fixed_chunks = overrides.chunks;
  } else {
    return std::nullopt;
  }
  const planner::Chunking chunking = topology.chunking(decision.fixed_chunks);
  return with_cuts(std::move(decision), topology, overrides, [&](const Decomposition& decomposition) {
    return usual_cut(decomposition, chunking, topology.ipc_groups);
  });
}

}  // namespace hyfft::model
