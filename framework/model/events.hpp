// The events of a simulated call, and the order that the engine gives them. How long each takes is up to the
// simulation.
#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "framework/model/hardware.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::model {

/// A step is two events, as in the engine: a thread issues it, and then it runs.
class Events {
 public:
  static int issue(int step) { return 2 * step; }
  static int run(int step) { return 2 * step + 1; }

  explicit Events(std::size_t steps) : events_(2 * steps) {}

  void order(int earlier, int later, double delay = 0) {
    events_[earlier].followers.emplace_back(later, delay);
    ++events_[later].awaited;
  }

  /// Calls `happen(event, ready)`, which returns when the event ends, in the order in which they get ready.
  template <class Happen>
  void play(Happen happen) {
    using Ready = std::pair<double, int>;
    std::priority_queue<Ready, std::vector<Ready>, std::greater<>> queue;
    for (int event = 0; event < std::ssize(events_); ++event) {
      if (events_[event].awaited == 0) queue.emplace(0, event);
    }
    while (!queue.empty()) {
      const auto [ready, event] = queue.top();
      queue.pop();
      const double end = happen(event, ready);
      for (const auto& [number, delay] : events_[event].followers) {
        Event& follower = events_[number];
        follower.ready = std::max(follower.ready, end + delay);
        if (--follower.awaited == 0) queue.emplace(follower.ready, number);
      }
    }
  }

 private:
  struct Event {
    std::vector<std::pair<int, double>> followers;
    int awaited = 0;
    double ready = 0;
  };

  std::vector<Event> events_;
};

/// A thread can issue a step once the kernels that it waits for have been issued, and the messages that it
/// waits for have ended. Another rank's kernel is awaited by a barrier or, if the plan has messages, by the
/// thread.
void order_steps(Events& events, const std::vector<planner::Step>& steps, const Hardware& hardware,
                 const planner::Machine& members, bool has_messages);

/// The other ranks send when this one does. So a chunk's n-th receive starts with its n-th send, or its last.
void mirror_sends(Events& events, const std::vector<planner::Step>& steps);

/// A thread polls between its bursts of sends, and so takes turns at sending and receiving.
void order_bursts(Events& events, const std::vector<planner::Step>& steps, const planner::Machine& members);

/// In a graph the host issues no step by itself. A step that waits for other ranks comes after a barrier
/// kernel.
void order_graph(Events& events, const std::vector<planner::Step>& steps, const Hardware& hardware,
                 const planner::Machine& members);

/// The records and waits that are enqueued with each step. A part starts by waiting for all parts' last call.
std::vector<int> count_events(const std::vector<planner::Step>& steps, int parts);

}  // namespace hyfft::model
