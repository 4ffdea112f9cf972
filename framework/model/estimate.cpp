#include "framework/model/estimate.hpp"

#include <algorithm>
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

std::vector<Candidate> Estimator::list_candidates(const planner::Task& task,
                                                  const std::vector<Decomposition>& decompositions) const {
  std::vector<Candidate> candidates;
  for (int number = 0; number < std::ssize(decompositions); ++number) {
    const Decomposition& forward = decompositions[number];
    price_cuts(task.multipliers.empty() ? forward : there_and_back(forward, task), number, candidates);
  }
  return in_order(std::move(candidates));
}

Cut Estimator::choose_cut(const Decomposition& decomposition) const {
  if (!is_worth_pricing(decomposition)) return usual_cut(decomposition, chunking_, machine_);
  std::vector<Candidate> candidates;
  price_cuts(decomposition, 0, candidates);
  return in_order(std::move(candidates)).front().choice.cut;
}

int Estimator::busiest_rank(const Decomposition& decomposition) const {
  std::vector<Index> points(machine_.ranks());
  for (int rank = 0; rank < machine_.ranks(); ++rank) {
    for (int part = machine_.first_part(rank); part < machine_.first_part(rank + 1); ++part) {
      for (const Stage& stage : decomposition.stages) points[rank] += stage.before.boxes[part].volume();
    }
  }
  return static_cast<int>(std::ranges::max_element(points) - points.begin());
}

planner::Schedule Estimator::schedule(const Decomposition& decomposition, int rank) const {
  const int parts = machine_.parts_of(rank);
  planner::Rank like{.number = rank,
                     .links = std::vector(parts, std::vector(parts, chunking_.peer)),
                     .route = chunking_.route,
                     .streams = planner::usual_streams};  // no choice may change with that setting
  for (int part = 0; part < parts; ++part) like.links[part][part] = Peer::store;
  const auto dense = [&](const planner::Distribution& distribution) {
    std::vector<Coordinates> strides(parts);
    for (int part = 0; part < parts; ++part)
      strides[part] = dense_strides(distribution.callers_box(machine_.first_part(rank) + part), c_order);
    return strides;
  };
  const planner::Distribution& input = decomposition.stages.front().before;
  return make_schedule(decomposition, machine_, like, dense(input),
                       dense(decomposition.multipliers.empty() ? decomposition.stages.back().after : input));
}

void Estimator::price_cuts(Decomposition decomposition, int number,
                           std::vector<Candidate>& candidates) const {
  struct Trial {
    int chunks;  // the most of any stage, after any were added to save memory
    double seconds;
    Index steps;
  };
  const int rank = busiest_rank(decomposition);
  const Index bound = workspace_bound(decomposition, chunking_);
  const auto cut_as = [&](const Cut& cut) {
    cut_into_chunks(decomposition, cut, chunking_, machine_);
    return std::ranges::max_element(decomposition.stages, {}, &Stage::chunks)->chunks;
  };
  const auto try_cut = [&](const Cut& cut) {
    const int chunks = cut_as(cut);
    const planner::Schedule steps = schedule(decomposition, rank);
    const double seconds = simulate(steps, hardware_, machine_.ranks(), machine_.parts_of(rank));
    const Index workspace =
        std::ranges::max(count_memory({&steps, 1}, machine_.parts_of(rank)), {}, &MemoryUse::workspace)
            .workspace();
    if (candidates.empty() || workspace <= std::max(bound, candidates.front().workspace_bytes))
      candidates.push_back({{number, cut}, seconds, workspace});
    return Trial{chunks, seconds, std::ssize(steps.steps)};
  };
  // Doubles or halves the chunks for as long as that gains something, and returns whether it did.
  const auto descend = [&](int first, const Trial& start, bool doubles) {
    constexpr double gain = 0.98;
    constexpr Index most_steps = 8192;  // longer schedules are slow to write, and keep the host busy
    for (Trial best = start;;) {
      const Cut cut{first, doubles ? std::min(2 * best.chunks, planner::max_chunks) : best.chunks / 2};
      const bool is_too_long = doubles && 2 * best.steps > most_steps;
      if (cut.chunks == 0 || is_too_long || cut_as(cut) == best.chunks) return best.chunks != start.chunks;
      const Trial next = try_cut(cut);
      if (next.seconds > gain * best.seconds) return best.chunks != start.chunks;
      best = next;
    }
  };

  const Cut usual = usual_cut(decomposition, chunking_, machine_);
  for (const int first : {usual.first, 1 - usual.first}) {
    if (first != usual.first && !may_cut_either(decomposition)) return;
    const Trial start = try_cut({first, usual.chunks});
    if (chunking_.chunks == 0 && !descend(first, start, true)) descend(first, start, false);
  }
}

// The model is coarse, so it must promise a clear gain. Within one rank, the usual choice has been measured.
std::vector<Candidate> Estimator::in_order(std::vector<Candidate> usual_first) const {
  const double clear_gain = machine_.ranks() == 1 && chunking_.peer == Peer::store ? 0.8 : 0.95;
  const double fastest = std::ranges::min(usual_first, {}, &Candidate::seconds).seconds;
  const bool keeps_usual = fastest >= clear_gain * usual_first.front().seconds;
  std::ranges::stable_sort(usual_first.begin() + (keeps_usual ? 1 : 0), usual_first.end(), {},
                           &Candidate::seconds);
  return usual_first;
}

Decomposition choose_decomposition(const planner::Task& task, Decomposition usual, const Hardware& hardware,
                                   const planner::Machine& machine) {
  if (!is_worth_pricing(usual)) return usual;
  std::vector<Decomposition> all = list_decompositions(task, machine);
  if (all.size() == 1) return std::move(all[0]);
  return std::move(all[Estimator(hardware, machine, {}).list_candidates(task, all)[0].choice.decomposition]);
}

}  // namespace hyfft::model
