// Keeps a plan's calls in order on this rank. Its parts write into each other's buffers, so a call starts on
// a part only when the one before has ended on all of them. One event stands for that.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/device/part.hpp"

namespace hyfft::engine {

/// Each span has a queue for each of the first few parts.
class CallOrder {
 public:
  /// There must be a part.
  explicit CallOrder(const Parts& parts);

  /// It belongs to the first part.
  [[nodiscard]] Event& end() const { return *end_; }

  /// Makes what the queue gets from now on follow the last call.
  void follow_last_call(Queue& queue) const;
  /// Makes what the queues now hold the last call. None of them waits for another.
  void end_call(std::span<Queue* const> queues) const;

  /// Makes the first queue wait for what the others now hold.
  void join(std::span<Queue* const> queues) const;
  /// Makes the others wait for what the first now holds.
  void fork(std::span<Queue* const> queues) const;
  /// `end_call` on the first queue, and then `fork`, with one event for both.
  void end_call_and_fork(std::span<Queue* const> queues) const;

 private:
  void join_into(Queue& target, std::span<Queue* const> queues) const;
  static void fork_at(Event& event, std::span<Queue* const> queues);

  std::unique_ptr<Event> end_;
  std::vector<std::unique_ptr<Event>> events_;  // by part
  std::unique_ptr<Queue> collector_;            // waits for the ends of all parts, if there are several
};

}  // namespace hyfft::engine
