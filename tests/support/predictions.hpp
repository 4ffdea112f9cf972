// Predicted times of a complex f32 cube on a described cluster, by default and under forced settings.
#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "framework/model/estimate.hpp"
#include "framework/setup/imagined_job.hpp"

namespace hyfft::test {

/// Unless it has slabs, its sides are open.
inline ImaginedJob cube_on(const model::Hardware& hardware, int gpus, Index side, bool has_slabs) {
  ImaginedJob job{.gpus_by_node = std::vector(gpus / hardware.gpus_per_node, hardware.gpus_per_node),
                  .hardware = hardware,
                  .task = {.size = {side, side, side}}};
  const Block cube = planner::block_of({{}, job.task.size});
  for (int gpu = 0; has_slabs && gpu < gpus; ++gpu) {
    job.task.field.push_back(planner::grid_piece(cube, {gpus, 1, 1}, gpu));
    job.task.spectrum.push_back(planner::grid_piece(cube, {1, gpus, 1}, gpu));
  }
  return job;
}

inline ImaginedJob with_all_cards(ImaginedJob job) {
  job.hardware.cards_per_rank = job.hardware.cards_per_node;
  return job;
}

inline ImaginedJob with_a_rank_per_gpu(ImaginedJob job) {
  job.hardware.ranks_per_node = job.hardware.gpus_per_node;
  return job;
}

inline double seconds_of(const ImaginedPlan& plan) {
  return model::Estimator(plan.topology).seconds(plan.decision.timed());
}

/// The least time that MPI's sends and receives reach under settings and tunings that a user could force,
/// with no limit on memory. It tries each decomposition with either cut, and the best of those with peer
/// copies and with the routes that ask less of MPI. In each case it doubles the chunks from 1 until that
/// gains under 1 %.
inline double least_forced_seconds(const ImaginedPlan& by_default) {
  const auto with_best_chunks = [](const model::Topology& topology, planner::Decomposition stages,
                                   int first) {
    double least = HUGE_VAL;
    for (int chunks = 1; chunks <= planner::max_chunks; chunks *= 2) {
      cut_into_chunks(stages, {first, chunks}, topology.chunking(chunks), topology.ipc_groups);
      const double seconds = model::Estimator(topology, chunks).seconds(stages);
      if (seconds > 0.99 * least) return std::min(least, seconds);
      least = seconds;
    }
    return least;
  };
  const model::Topology& topology = by_default.topology;
  const std::vector<planner::Decomposition> all = list_decompositions(by_default.task, topology.nodes);
  std::tuple<double, std::size_t, int> best{HUGE_VAL, 0, 0};
  for (std::size_t number = 0; number < all.size(); ++number) {
    for (const int first : {0, 1})
      best = std::min(best, {with_best_chunks(topology, all[number], first), number, first});
  }
  auto [least, number, first] = best;
  for (const MpiRoute route : {MpiRoute::gateway, MpiRoute::staged}) {
    if (route == topology.route) continue;
    model::Topology forced = topology;
    forced.route = route;
    least = std::min(least, with_best_chunks(forced, all[number], first));
  }
  model::Topology forced = topology;
  forced.peer = Peer::copy;
  return std::min(least, with_best_chunks(forced, all[number], first));
}

}  // namespace hyfft::test
