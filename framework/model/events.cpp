#include "framework/model/events.hpp"

#include <map>

#include "framework/model/simulation.hpp"

namespace hyfft::model {

using planner::Machine;
using planner::Step;

namespace {

bool are_of_two_ranks(const Machine& members, const Step& one, const Step& other) {
  return members.rank_of(one.part) != members.rank_of(other.part);
}

}  // namespace

void order_steps(Events& events, const std::vector<Step>& steps, const Hardware& hardware,
                 const Machine& members, bool has_messages) {
  std::map<int, int> last_of_part;
  std::map<std::pair<int, int>, int> last_of_stream;
  for (int i = 0; i < std::ssize(steps); ++i) {
    const Step& step = steps[i];
    events.order(Events::issue(i), Events::run(i), step.is_message() ? 0 : hardware.wait_seconds);
    for (const int wait : step.waits) {
      const bool is_other_ranks = are_of_two_ranks(members, steps[wait], step);
      if (steps[wait].is_message()) {
        events.order(Events::run(wait), Events::issue(i));
      } else if (step.is_message() || (is_other_ranks && has_messages)) {
        events.order(Events::run(wait), Events::issue(i), hardware.wait_seconds);
      } else if (is_other_ranks) {
        events.order(Events::run(wait), Events::run(i), hardware.barrier_seconds);
      } else {
        events.order(Events::issue(wait), Events::issue(i));
        events.order(Events::run(wait), Events::run(i), hardware.wait_seconds);
      }
    }
    if (step.is_message()) continue;
    if (const auto [last, is_first] = last_of_part.try_emplace(step.part, i); !is_first)
      events.order(Events::issue(std::exchange(last->second, i)), Events::issue(i));
    if (const auto [last, is_first] = last_of_stream.try_emplace({step.part, step.stream}, i); !is_first)
      events.order(Events::run(std::exchange(last->second, i)), Events::run(i));
  }
}

void mirror_sends(Events& events, const std::vector<Step>& steps) {
  struct RoundMessages {
    std::vector<int> sends;
    std::size_t received = 0;
  };
  std::map<std::pair<int, int>, RoundMessages> messages_by_round;
  for (int i = 0; i < std::ssize(steps); ++i) {
    if (!steps[i].is_message()) continue;
    RoundMessages& round_messages = messages_by_round[{steps[i].stage, steps[i].chunk}];
    if (steps[i].kind == Step::Kind::send) {
      if (round_messages.received > 0) round_messages = {};  // a convolution's next result
      round_messages.sends.push_back(i);
    } else if (!round_messages.sends.empty()) {
      const int send =
          round_messages.sends[std::min(round_messages.received++, round_messages.sends.size() - 1)];
      events.order(Events::issue(send), Events::run(i));
    }
  }
}

void order_bursts(Events& events, const std::vector<Step>& steps, const Machine& members) {
  std::vector<Index> messages(members.ranks());
  for (const Step& step : steps) messages[members.rank_of(step.part)] += step.is_message() ? 1 : 0;
  std::map<std::pair<int, int>, std::vector<int>> sends_by_round_and_rank;
  for (int i = 0; i < std::ssize(steps); ++i) {
    if (steps[i].kind != Step::Kind::send) continue;
    const int rank = members.rank_of(steps[i].part);
    std::vector<int>& sends = sends_by_round_and_rank[{steps[i].round, rank}];
    if (const Index burst = sends_between_polls(messages[rank]); std::ssize(sends) >= burst)
      events.order(Events::issue(sends.end()[-burst]), Events::issue(i));
    sends.push_back(i);
  }
}

void order_graph(Events& events, const std::vector<Step>& steps, const Hardware& hardware,
                 const Machine& members) {
  std::map<std::pair<int, int>, int> last_of_stream;
  for (int i = 0; i < std::ssize(steps); ++i) {
    const Step& step = steps[i];
    const bool has_barrier = std::ranges::any_of(
        step.waits, [&](int wait) { return are_of_two_ranks(members, steps[wait], step); });
    const double barrier = has_barrier ? hardware.barrier_seconds : 0;
    // A wait within the rank is an edge of the graph. If the step has a barrier, that comes after the edge.
    for (const int wait : step.waits) {
      const double edge = are_of_two_ranks(members, steps[wait], step) ? 0 : hardware.wait_seconds;
      events.order(Events::run(wait), Events::run(i), edge + barrier);
    }
    if (const auto [last, is_first] = last_of_stream.try_emplace({step.part, step.stream}, i); !is_first)
      events.order(Events::run(std::exchange(last->second, i)), Events::run(i), barrier);
  }
}

std::vector<int> count_events(const std::vector<Step>& steps, int parts) {
  std::vector<int> counts(steps.size());
  std::vector<bool> is_recorded(steps.size());
  std::vector<bool> has_started(parts);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const int wait : steps[i].waits) {
      if (steps[wait].is_message()) continue;
      ++counts[i];
      counts[wait] += is_recorded[wait] ? 0 : 1;
      is_recorded[wait] = true;
    }
    if (steps[i].is_message() || has_started[steps[i].part]) continue;
    has_started[steps[i].part] = true;
    counts[i] += parts + 1;
  }
  return counts;
}

}  // namespace hyfft::model
