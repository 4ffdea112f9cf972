// Enqueues a call's exchange rounds for NCCL, on a stream of each part that runs nothing else. Events order
// them with the kernels, so the host waits for nothing.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "comm/transport/nccl.hpp"
#include "framework/engine/message_table.hpp"
#include "framework/engine/program.hpp"
#include "framework/engine/workspace.hpp"
#include "framework/trace/tracer.hpp"

namespace hyfft::engine {

/// Each span has a queue for each part: the call's stream 0.
class NcclRounds {
 public:
  /// Gives each message of the programs the event of its round. The rank must be alone in its IPC group.
  /// `call_end` is the event at which the plan's last call ends, and null if there are no parts.
  NcclRounds(const Communicator& communicator, const Parts& parts, std::deque<Program>& programs,
             const Event* call_end, double timeout);
  NcclRounds(const NcclRounds&) = delete;
  NcclRounds& operator=(const NcclRounds&) = delete;
  ~NcclRounds();

  /// Collective, and called first.
  void connect(const Workspace& workspace);

  /// These two enclose each call. The rounds follow what the queues hold at the first, and the queues follow
  /// the rounds from the second on.
  void begin_call(int program, std::span<Queue* const> first, bool is_captured);
  void end_call(std::span<Queue* const> first);

  /// Enqueues the next rounds, as far as the steps that they wait for are enqueued. Returns whether there
  /// were any.
  bool enqueue_ready(barrier::Word stamp, Tracer* tracer);
  [[nodiscard]] bool is_done() const { return next_ == end_; }

  // These are as in `NcclTransport`.
  void require_no_failure() const { transport_.require_no_failure(); }
  void refuse() noexcept { transport_.refuse(own_.queues); }
  /// It also waits for the rounds of a call that was left half enqueued.
  void give_up() noexcept;

 private:
  struct Streams {
    Streams() = default;
    explicit Streams(const Parts& parts);

    std::vector<std::unique_ptr<Queue>> owned;
    std::vector<Queue*> queues;  // by part
  };

  struct Round {
    std::vector<int> waits;  // the steps that any of its messages waits for, one for each event
    std::vector<std::shared_ptr<Event>> ends;  // by part; null if the part has nothing in it
  };

  [[nodiscard]] Round make_round(Program& program, std::span<const int> messages) const;
  void follow_other_plans() const;
  void enqueue(int round, barrier::Word stamp, Tracer* tracer);
  /// Makes each queue of `later` wait for the same part's queue of `earlier`.
  void order(std::span<Queue* const> earlier, std::span<Queue* const> later) const;

  const Parts& parts_;
  std::deque<Program>& programs_;
  const Event* call_end_;
  MessageTable table_;
  std::vector<Round> rounds_;
  std::vector<std::unique_ptr<Event>> fork_join_events_;  // by part
  Streams own_;
  Streams captured_;  // a stream stays in a capture until that ends, so each captured call has new ones
  NcclTransport transport_;

  // The current call.
  Program* program_ = nullptr;
  std::span<Queue* const> queues_;  // empty between calls
  int next_ = 0;
  int end_ = 0;
};

}  // namespace hyfft::engine
