#include "framework/model/estimate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "framework/model/memory.hpp"
#include "framework/model/simulation.hpp"
#include "framework/planner/planner.hpp"

namespace hyfft::model {
namespace {

using planner::Cut;
using planner::Decomposition;
using planner::Stage;

// A smaller grid has no chunks, and pricing its schedule would take longer than transforming it.
bool is_worth_pricing(const Decomposition& decomposition) {
  constexpr Index least_bytes = Index{4} << 20;
  const planner::Distribution& field = decomposition.stages.front().before;
  Index points = 0;
  for (const Block& box : field.boxes) points += box.volume();
  return decomposition.stages.size() > 1 && points * size_of(field.element) >= least_bytes;
}

}  // namespace

Candidate Estimator::choose(const planner::Task& task,
                            const std::vector<Decomposition>& decompositions) const {
  std::vector<Candidate> candidates;
  for (int number = 0; number < std::ssize(decompositions); ++number) {
    const Decomposition& forward = decompositions[number];
    price_cuts(task.multipliers.empty() ? forward : there_and_back(forward, task), number, candidates);
  }
  return best_of(candidates);
}

Cut Estimator::choose_cut(const Decomposition& decomposition) const {
  if (!is_worth_pricing(decomposition)) return usual_cut(decomposition, chunking_, topology_.ipc_groups);
  std::vector<Candidate> candidates;
  price_cuts(decomposition, 0, candidates);
  return best_of(candidates).choice.cut;
}

int Estimator::busiest_group(const Decomposition& decomposition) const {
  const planner::Machine& groups = topology_.ipc_groups;
  std::vector<Index> points(groups.ranks());
  for (int group = 0; group < groups.ranks(); ++group) {
    for (int part = groups.first_part(group); part < groups.first_part(group + 1); ++part) {
      for (const Stage& stage : decomposition.stages) points[group] += stage.before.boxes[part].volume();
    }
  }
  return static_cast<int>(std::ranges::max_element(points) - points.begin());
}

planner::Schedule Estimator::schedule(const Decomposition& decomposition, int group) const {
  const planner::Machine& groups = topology_.ipc_groups;
  const int parts = groups.parts_of(group);
  planner::Rank like{.number = group,
                     .links = std::vector(parts, std::vector(parts, chunking_.peer)),
                     .route = chunking_.route,
                     .streams = planner::usual_streams};  // no choice may change with that setting
  for (int part = 0; part < parts; ++part) like.links[part][part] = Peer::store;
  const auto dense = [&](const planner::Distribution& distribution) {
    std::vector<Coordinates> strides(parts);
    for (int part = 0; part < parts; ++part)
      strides[part] = dense_strides(distribution.callers_box(groups.first_part(group) + part), c_order);
    return strides;
  };
  const planner::Distribution& input = decomposition.stages.front().before;
  return make_schedule(decomposition, groups, like, dense(input),
                       dense(decomposition.multipliers.empty() ? decomposition.stages.back().after : input));
}

double Estimator::seconds(const planner::Schedule& schedule, int group) const {
  return simulate(schedule, hardware_, topology_.members_of(group), topology_.ipc_groups.ranks());
}

double Estimator::seconds(const Decomposition& decomposition) const {
  const int group = busiest_group(decomposition);
  return seconds(schedule(decomposition, group), group);
}

void Estimator::price_cuts(Decomposition decomposition, int number,
                           std::vector<Candidate>& candidates) const {
  struct Trial {
    Cut cut;
    int chunks;      // the most of any stage, after any were added to save memory
    double seconds;  // infinite if the workspace is too large
    Index steps;
  };
  const planner::Machine& groups = topology_.ipc_groups;
  const int group = busiest_group(decomposition);
  const Index bound = workspace_bound(decomposition, chunking_);
  const auto cut_as = [&](const Cut& cut) {
    cut_into_chunks(decomposition, cut, chunking_, groups);
    return std::ranges::max_element(decomposition.stages, {}, &Stage::chunks)->chunks;
  };
  // Only one group's workspace is counted here. The planner's rule also covers groups that need more.
  const auto keeps_rule_for_memory = [&](const Cut& cut) {
    cut_as({cut.first, cut.chunks, true});
    std::vector<int> by_rule;
    by_rule.reserve(decomposition.stages.size());
    for (const Stage& stage : decomposition.stages) by_rule.push_back(stage.chunks);
    cut_as(cut);
    return std::ranges::equal(decomposition.stages, by_rule, {}, &Stage::chunks);
  };
  const auto try_cut = [&](const Cut& cut) {
    const bool keeps_rule = keeps_rule_for_memory(cut);
    const int chunks = cut_as(cut);
    const planner::Schedule steps = schedule(decomposition, group);
    const Index workspace =
        std::ranges::max(count_memory({&steps, 1}, groups.parts_of(group)), {}, &MemoryUse::workspace)
            .workspace();
    const bool needs_allowance =
        !keeps_rule ||
        (!candidates.empty() && workspace > std::max(bound, candidates.front().workspace_bytes));
    if (needs_allowance && workspace > chunking_.workspace_allowance)
      return Trial{cut, chunks, HUGE_VAL, std::ssize(steps.steps)};
    candidates.push_back({{number, cut}, seconds(steps, group), workspace, needs_allowance});
    return Trial{cut, chunks, candidates.back().seconds, std::ssize(steps.steps)};
  };
  // Saving memory can take many chunks, which are slow to price. So the search starts without that if it can.
  const auto try_start = [&](const Cut& frugal) {
    const Cut fast{frugal.first, frugal.chunks, false};
    if (chunking_.workspace_allowance == 0 || keeps_rule_for_memory(fast)) return try_cut(frugal);
    const std::optional<Trial> usual = candidates.empty() ? std::optional(try_cut(frugal)) : std::nullopt;
    if (const Trial trial = try_cut(fast); std::isfinite(trial.seconds)) return trial;
    return usual ? *usual : try_cut(frugal);
  };
  // Each of these two goes on for as long as it gains something. The first returns whether it did.
  const auto try_fewer_chunks = [&](const Trial& start) {
    for (Trial best = start;;) {
      const auto chunks = static_cast<int>(std::bit_floor(static_cast<unsigned>(best.chunks - 1)));
      const Trial next = chunks > 0 ? try_cut({start.cut.first, chunks, false}) : best;
      if (next.seconds >= best.seconds) return best.chunks != start.chunks;
      best = next;
    }
  };
  const auto try_more_chunks = [&](Trial best) {
    constexpr double gain = 0.98;
    constexpr Index most_steps = 8192;  // longer schedules are slow to write, and keep the host busy
    while (2 * best.steps <= most_steps) {
      const Cut cut{best.cut.first, std::min(2 * best.chunks, planner::max_chunks), best.cut.saves_memory};
      if (cut_as(cut) == best.chunks) return;
      const Trial next = try_cut(cut);
      if (next.seconds > gain * best.seconds) return;
      best = next;
    }
  };

  const Cut usual = usual_cut(decomposition, chunking_, groups);
  for (const int first : {usual.first, 1 - usual.first}) {
    if (first != usual.first && !may_cut_either(decomposition)) return;
    const Trial start = try_start({first, usual.chunks});
    if (chunking_.chunks == 0 && !try_fewer_chunks(start)) try_more_chunks(start);
  }
}

// The model is coarse, so it must promise a clear gain, both to leave the usual cut and to take more memory.
// Within one IPC group, the usual cut has been measured.
Candidate Estimator::best_of(const std::vector<Candidate>& usual_first) const {
  const double clear_gain = topology_.ipc_groups.ranks() == 1 && chunking_.peer == Peer::store ? 0.8 : 0.95;
  const Candidate fastest = std::ranges::min(usual_first, {}, &Candidate::seconds);
  const Candidate within_bound = std::ranges::min(
      usual_first, {}, [](const Candidate& one) { return std::pair(one.needs_allowance, one.seconds); });
  for (const Candidate& preferred : {usual_first.front(), within_bound}) {
    if (fastest.seconds >= clear_gain * preferred.seconds) return preferred;
  }
  return fastest;
}

Decomposition choose_decomposition(const planner::Task& task, Decomposition usual, const Topology& topology) {
  if (!is_worth_pricing(usual)) return usual;
  std::vector<Decomposition> all = list_decompositions(task, topology.nodes);
  if (all.size() == 1) return std::move(all[0]);
  return std::move(all[Estimator(topology).choose(task, all).choice.decomposition]);
}

}  // namespace hyfft::model
