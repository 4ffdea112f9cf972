// The progress loop, which sends and receives a call's messages by MPI. MPI knows nothing of streams, so one
// thread polls events and requests, and starts each message once the steps that it waits for have finished.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "comm/transport/transport.hpp"
#include "framework/engine/barriers.hpp"
#include "framework/engine/message_table.hpp"
#include "framework/engine/program.hpp"
#include "framework/trace/tracer.hpp"

namespace hyfft::engine {

class ProgressLoop {
 public:
  /// Collective. The programs must have their memory.
  ProgressLoop(const Communicator& communicator, const Parts& parts, std::deque<Program>& programs,
               Exchange transport_kind, bool uses_tcp);

  /// Begins a call of program `number`. No message starts before `previous_end` is reached. With `barriers`,
  /// the loop also watches the IPC group's other ranks for being late. Any of the pointers may be null.
  void begin(Program& program, int number, barrier::Word stamp, const Event* previous_end,
             const Barriers* barriers, Tracer* tracer);

  [[nodiscard]] bool is_done() const { return waiting_.empty() && in_flight_ == 0; }

  /// Starts the messages that can start and settles those that have finished, without waiting. Returns
  /// whether it did either. Throws if another rank has failed or is in another call, or if the timeout has
  /// expired.
  bool poll();

  /// For a wait in which no message may start. It throws as `poll` does, and lets the host's queues run.
  void idle();

  /// As `Transport::give_up`.
  void give_up(const std::shared_ptr<void>& memory) noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool start_ready_groups();
  [[nodiscard]] const planner::Step& message_of(int group) const;
  [[nodiscard]] int find_first_unready_round();
  [[nodiscard]] bool can_start(int group);
  [[nodiscard]] bool is_finished(int index);
  void start(int group);
  void check_for_failure();
  /// For the point-to-point transport. Adds the ranks with which a message is in flight. Returns one that has
  /// sent a message of another call, if any has.
  [[nodiscard]] std::optional<int> find_awaited_ranks(std::set<int>& ranks);
  [[nodiscard]] std::optional<Part::Scope> enter_first_part() const;

  const Communicator& communicator_;
  const Parts& parts_;
  Exchange transport_kind_;
  // Over TCP a receive's reply to its sender queues up behind all data that this rank has been asked to send.
  // Messages that start round by round, sends first, keep both directions of a link busy.
  bool starts_whole_rounds_;
  MessageTable table_;
  std::unique_ptr<Transport> transport_;

  Program* program_ = nullptr;
  int program_number_ = 0;
  barrier::Word stamp_ = 0;
  const Event* previous_end_ = nullptr;  // null once it is reached
  const Barriers* barriers_ = nullptr;
  Tracer* tracer_ = nullptr;
  std::vector<int> waiting_;  // the message groups that have yet to start
  std::size_t in_flight_ = 0;
  Clock::time_point last_progress_;
  Clock::time_point last_look_;
  Clock::time_point mismatch_seen_;  // it counts only if there has been no progress since

  // Many messages wait for one event, and querying an event is slow. So each is queried at most once in a
  // sweep over the waiting message groups.
  struct EventStatus {
    std::uint64_t sweep = 0;
    std::uint64_t finished_in = 0;  // the stamp of the last call in which it was seen to be reached
  };
  std::vector<EventStatus> event_statuses_;
  std::uint64_t sweep_ = 0;
};

}  // namespace hyfft::engine
