// The schedules of all ranks of an invented machine.
#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "framework/model/estimate.hpp"
#include "framework/planner/chunks.hpp"
#include "framework/planner/computing_parts.hpp"
#include "framework/planner/planner.hpp"
#include "tests/checker/checker.hpp"
#include "tests/support/cases.hpp"

namespace hyfft::test {

/// What an invented machine may have besides that which a `Case` describes.
struct Network {
  /// If it is not 0, each rank is an IPC group whose members have that many parts, or fewer for the last.
  int parts_per_endpoint = 0;
  bool has_mixed_routes = false;  ///< whether each rank has the route after that of the rank before it
  Index least_message_bytes = planner::Rank{}.least_message_bytes;

  /// The least message is tiny, so that small grids too have messages that are cut.
  static Network random(int seed) {
    return {.parts_per_endpoint = std::array{0, 0, 0, 1, 2, 0, 3}[seed / 3 % 7],
            .has_mixed_routes = seed % 11 < 4,
            .least_message_bytes = seed % 13 < 9 ? 1 : 200};
  }

  [[nodiscard]] planner::Machine with_endpoints(const planner::Machine& machine) const {
    if (parts_per_endpoint == 0) return machine;
    std::vector<int> ranks;
    std::vector<int> endpoints;
    for (int rank = 0; rank < machine.ranks(); ++rank) {
      for (int left = ranks.emplace_back(machine.parts_of(rank)); left > 0; left -= parts_per_endpoint)
        endpoints.push_back(std::min(left, parts_per_endpoint));
    }
    return {ranks, endpoints};
  }
};

/// An automatic `peer` stands for partial peer access: stores only within pairs of parts.
inline planner::Rank rank_of(const Case& problem, int number, const Network& network = {}) {
  constexpr std::array routes{MpiRoute::direct, MpiRoute::gateway, MpiRoute::staged};
  const int parts = problem.parts_per_rank[number];
  const Peer peer = problem.options.peer.value_or(Peer::store);
  planner::Rank rank{number, std::vector(parts, std::vector(parts, peer)),
                     problem.options.mpi_route.value_or(MpiRoute::direct),
                     problem.options.streams.value_or(4)};
  rank.least_message_bytes = network.least_message_bytes;
  if (network.has_mixed_routes) rank.route = routes[(static_cast<int>(rank.route) + number) % routes.size()];
  const int member = network.parts_per_endpoint == 0 ? parts : network.parts_per_endpoint;
  for (int from = 0; from < parts; ++from) {
    for (int to = 0; to < parts; ++to) {
      Peer& link = rank.links[from][to];
      if (peer == Peer::automatic) link = from / 2 == to / 2 ? Peer::store : Peer::copy;
      if (peer == Peer::off && from / member != to / member) link = Peer::copy;  // or they were no IPC group
    }
    rank.links[from][from] = Peer::store;
  }
  for (int part = 0; part < parts && problem.has_gpu_for_each_part; ++part) rank.devices.push_back(part);
  rank.may_pad_rows = true;
  return rank;
}

struct Invented {
  planner::Machine machine{{}};
  planner::Task task;
  planner::Decomposition decomposition;
  std::vector<planner::Rank> ranks;
  std::vector<planner::Schedule> schedules;

  /// In the forward direction, a case with multipliers gives the schedules of a convolution.
  Invented(Case problem, Direction direction, const std::optional<model::DecompositionChoice>& forced = {},
           const Network& network = {}) {
    const planner::Machine named(problem.parts_per_rank);
    planner::PartSelection selection = choose_computing_parts(
        task_of(problem), candidate_parts_of(problem), problem.computing_parts.value_or(problem.parts()));
    machine = std::move(selection.machine);
    task = std::move(selection.task);
    decomposition = forced ? list_decompositions(task, machine).at(forced->decomposition)
                           : std::move(selection.decomposition);
    if (direction == Direction::forward && !task.multipliers.empty())
      decomposition = there_and_back(decomposition, task);
    const planner::Chunking chunking = chunking_of(problem);
    cut_into_chunks(decomposition, forced ? forced->cut : usual_cut(decomposition, chunking, machine),
                    chunking, machine);
    const End field{problem.field, decomposition.stages.front().before};
    const End spectrum{problem.spectrum, decomposition.stages.back().after};
    const bool is_backward = direction == Direction::backward;
    const End& from = is_backward ? spectrum : field;
    const End& to = is_backward || !task.multipliers.empty() ? field : spectrum;
    if (is_backward) decomposition = reverse(decomposition, task.backward_scale);
    machine = network.with_endpoints(machine);
    for (int rank = 0; rank < machine.ranks(); ++rank) {
      problem.parts_per_rank[rank] = machine.parts_of(rank);
      ranks.push_back(rank_of(problem, rank, network));
      schedules.push_back(make_schedule(decomposition, machine, ranks.back(), strides(from, named, rank),
                                        strides(to, named, rank)));
    }
  }

  void check() const { planner::check(schedules, machine, ranks, decomposition); }

 private:
  struct End {
    std::vector<Layout> given;
    planner::Distribution distribution;
  };

  static planner::Chunking chunking_of(const Case& problem) {
    const Options& options = problem.options;
    return {.chunks = options.chunks.value_or(0),
            .route = options.mpi_route.value_or(MpiRoute::direct),
            .peer = options.peer.value_or(Peer::store)};
  }

  static planner::CandidateParts candidate_parts_of(const Case& problem) {
    std::vector<int> named = problem.parts_per_rank;
    if (problem.field.empty() && problem.spectrum.empty()) std::ranges::fill(named, 0);
    planner::CandidateParts candidate_parts{planner::Machine(named), named};
    for (int rank = 0; rank < std::ssize(named); ++rank)
      candidate_parts.spare[rank] = problem.parts_in_context(rank) - named[rank];
    return candidate_parts;
  }

  static planner::Task task_of(const Case& problem) {
    planner::Task task{
        problem.size,     problem.element,        {}, {}, problem.scales().first, problem.scales().second,
        problem.in_place, problem.overwrite_input};
    task.batch = problem.batch;
    task.kept = problem.kept;
    task.support = problem.support;
    task.has_narrow_wire = problem.wire == Wire::narrow;
    task.transposes_1d = problem.transposes_1d;
    task.transforms = {problem.kinds, problem.halved().value_or(2)};
    for (const Layout& layout : problem.field) task.field.push_back(planner::block_of(layout.box));
    for (const Layout& layout : problem.spectrum) task.spectrum.push_back(planner::block_of(layout.box));
    for (const Multiplier kind : problem.multipliers)
      task.multipliers.push_back(kind == Multiplier::real ? real_of(task.element) : complex_of(task.element));
    return task;
  }

  [[nodiscard]] std::vector<Coordinates> strides(const End& end, const planner::Machine& named,
                                                 int rank) const {
    std::vector<Coordinates> all(machine.parts_of(rank));
    for (int part = 0; part < std::ssize(all); ++part) {
      const bool is_given = !end.given.empty() && part < named.parts_of(rank);
      all[part] = is_given
                      ? planner::strides_of(end.given[named.first_part(rank) + part])
                      : dense_strides(end.distribution.callers_box(machine.first_part(rank) + part), c_order);
    }
    return all;
  }
};

}  // namespace hyfft::test
