// Runs a plan's calls, on GPUs and on the host alike. Launch threads enqueue each part's kernels in order,
// while the calling thread runs the progress loop for the messages.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "comm/topology/cpu_affinity.hpp"
#include "framework/engine/device_cell.hpp"
#include "framework/engine/graph_capture.hpp"
#include "framework/engine/program.hpp"
#include "framework/engine/progress_loop.hpp"
#include "framework/engine/workspace.hpp"
#include "framework/trace/tracer.hpp"

namespace hyfft::engine {

class Engine {
 public:
  struct Settings {
    int streams = 1;
    std::string trace{};
    KernelChoice kernels{};
    bool borrows_scratch = false;
    Exchange transport_kind = Exchange::p2p;
    bool keeps_timings = false;
    bool has_timeout = false;
    bool orders_replays = true;
  };

  /// Prepares the kernels of schedules that will run one at a time, and so can share their memory.
  Engine(Communicator& communicator, const Parts& parts, std::vector<planner::Schedule> schedules,
         const Settings& settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  /// Waits for the last call.
  ~Engine();

  [[nodiscard]] const Program& program(int schedule) const { return programs_[schedule]; }
  [[nodiscard]] Index workspace_bytes(int part) const { return workspace_.bytes(part); }
  [[nodiscard]] Index scratch_bytes(int part) const { return workspace_.scratch_bytes(part); }
  /// Collective, and called once before the first call. The IPC group has `parts` parts, and this rank's
  /// start at `first_part`.
  void allocate(const IpcGroups& ipc_groups, int parts, int first_part);
  /// Takes the caller's scratch, one pointer for each part, for all later calls.
  void use_scratch(std::span<void* const> memory) { workspace_.use_scratch(memory, programs_); }

  /// Collective. If it throws, the ranks that wait for this one throw too, and the engine refuses further
  /// calls.
  void run(int schedule, const Call& call);

  /// Sets the cell for all later PME solves, including replays of the caller's graphs. If one of `streams`,
  /// which may be empty, is capturing, each replay of that graph sets the cell instead. If `was_captured` or
  /// `is_capturing`, the caller must already have validated `ewald`; otherwise it need only do so before the
  /// next call.
  void set_cell(const Ewald& ewald, std::span<const Stream> streams);

  /// Throws if one of the streams is capturing and this plan cannot be captured.
  [[nodiscard]] bool is_capturing(std::span<const Stream> streams);
  [[nodiscard]] bool was_captured() const { return capture_ && capture_->was_captured(); }

  /// Collective. Waits for the last call, and returns its timings.
  [[nodiscard]] std::string timings() const;

  /// Refuses a call, by throwing the exception that is being handled. With several ranks the others may be in
  /// the call already, so it counts as a failure of `run`.
  [[noreturn]] void refuse();

 private:
  /// One part's queues, and how far it is in the current call.
  struct PartState {
    std::vector<std::unique_ptr<Queue>> queues;  // the caller's first
    std::unique_ptr<Event> fork_join_event;  // where the other queues leave the caller's, and join it again
    const CpuAffinity* affinity = nullptr;
    int launch_thread = 0;  // which launch thread enqueues this part's steps
    std::size_t next = 0;
    bool has_entered = false;
    bool has_left = false;
  };

  void reserve_queues(int parts_in_group);
  void allocate_cell();
  void require_no_failure() const;
  [[nodiscard]] std::span<const std::unique_ptr<Event>> own_ends() const {
    return std::span(ends_[parity_]).first(parts_.size());
  }
  void wait_for_own_ends() const;
  template <class Condition>
  void idle_until(Condition is_over);
  /// Whether a step that waits for step `index` may be enqueued yet.
  [[nodiscard]] bool can_wait_for(int index) const;
  void begin_call(int schedule, const Call& call);
  void end_call(bool waits);
  void run_team();
  void work(int thread, int threads) noexcept;
  /// Enqueues as many of a part's steps as it can without waiting. Returns whether it made progress.
  bool enqueue_ready_steps(int part);
  void enter(int part);
  void enqueue(int index);
  void leave(int part);
  /// Fails the call with the exception that is being handled. Unless the call `has_begun`, its queues are
  /// left alone.
  [[noreturn]] void fail_call(bool has_begun);

  Communicator& communicator_;
  const Parts& parts_;
  Workspace workspace_;  // its control block must outlive the events that are opened from other ranks
  std::deque<Program> programs_;
  std::optional<ProgressLoop> progress_loop_;
  std::optional<Tracer> tracer_;
  std::optional<DeviceCell> cell_;
  std::unique_ptr<GraphCapture> capture_;  // null unless the plan can be captured
  EndEvents ends_;  // a plan that can be captured uses only the first set, which its graphs have built in
  std::vector<PartState> part_states_;
  int launch_threads_ = 0;
  bool keeps_timings_;
  /// Nothing can release a GPU that waits for an event of a process that has died. So if any rank has a
  /// timeout, the host polls the other ranks' events before it enqueues a wait for them.
  bool polls_other_ranks_;
  std::optional<Cause> failure_;

  // The current call.
  std::uint64_t call_ = 0;
  std::size_t parity_ = 0;
  std::size_t last_parity_ = 0;
  Program* program_ = nullptr;
  Tracer* active_tracer_ = nullptr;
  bool is_captured_ = false;
  std::atomic<int> busy_parts_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr error_;
};

}  // namespace hyfft::engine
