// The schedules of all ranks of an invented machine.
#pragma once

#include <vector>

#include "framework/planner/checker.hpp"
#include "framework/planner/planner.hpp"
#include "tests/support/cases.hpp"

namespace hyfft::test {

struct Invented {
  planner::Machine machine;
  planner::Task task;
  planner::Itinerary itinerary;
  std::vector<planner::Rank> ranks;
  std::vector<planner::Schedule> schedules;

  /// An automatic `peer` stands for partial peer access: stores only within pairs of parts.
  Invented(const Case& problem, Direction direction)
      : machine(problem.parts_per_rank), task(task_of(problem)) {
    itinerary = choose_itinerary(task, machine);
    if (direction == Direction::backward) itinerary = reverse(itinerary, task);
    for (int rank = 0; rank < machine.ranks(); ++rank) {
      ranks.push_back(rank_of(problem, rank));
      const bool is_forward = direction == Direction::forward;
      schedules.push_back(make_schedule(
          itinerary, machine, ranks.back(),
          strides(is_forward ? problem.field : problem.spectrum, itinerary.stages.front().before, rank),
          strides(is_forward ? problem.spectrum : problem.field, itinerary.stages.back().after, rank)));
    }
  }

  void check() const { planner::check(schedules, ranks, itinerary); }

 private:
  static planner::Task task_of(const Case& problem) {
    planner::Task task{problem.size,
                       problem.element,
                       {},
                       {},
                       problem.scales().first,
                       problem.scales().second,
                       problem.in_place,
                       problem.overwrite_input,
                       problem.options.chunks.value_or(0)};
    for (const Layout& layout : problem.field) task.field.push_back(planner::block_of(layout.box));
    for (const Layout& layout : problem.spectrum) task.spectrum.push_back(planner::block_of(layout.box));
    return task;
  }

  static planner::Rank rank_of(const Case& problem, int number) {
    const int parts = problem.parts_per_rank[number];
    const Peer peer = problem.options.peer.value_or(Peer::store);
    planner::Rank rank{number, std::vector(parts, std::vector(parts, peer)),
                       problem.options.mpi_route.value_or(MpiRoute::direct),
                       problem.options.streams.value_or(4)};
    for (int from = 0; from < parts; ++from) {
      for (int to = 0; to < parts && peer == Peer::automatic; ++to)
        rank.links[from][to] = from / 2 == to / 2 ? Peer::store : Peer::copy;
      rank.links[from][from] = Peer::store;
    }
    return rank;
  }

  [[nodiscard]] std::vector<Coordinates> strides(const std::vector<Layout>& given,
                                                 const planner::Spread& spread, int rank) const {
    std::vector<Coordinates> all;
    for (int part = machine.first_part(rank); part < machine.first_part(rank + 1); ++part) {
      all.push_back(
          planner::strides_of(given.empty() ? Layout{planner::box_of(spread.boxes[part])} : given[part]));
    }
    return all;
  }
};

}  // namespace hyfft::test
