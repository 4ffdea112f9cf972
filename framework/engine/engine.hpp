// Runs a plan's calls, on GPUs and on the host alike. A call goes one of three ways: its steps are launched
// one by one, or it is a launch of hyfft's own graph of those steps, or it joins a graph that the caller
// captures.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "framework/engine/barriers.hpp"
#include "framework/engine/call_order.hpp"
#include "framework/engine/device_cell.hpp"
#include "framework/engine/graph_cache.hpp"
#include "framework/engine/graph_capture.hpp"
#include "framework/engine/launcher.hpp"
#include "framework/engine/nccl_rounds.hpp"
#include "framework/engine/part_queues.hpp"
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
    bool uses_tcp = false;
    bool keeps_timings = false;
    double timeout = 0;
    bool orders_replays = true;
    int helpers = 0;              ///< how many of the last parts hold none of the caller's arrays
    bool is_time_sliced = false;  ///< as in `GpuSharing`
    /// Under MPS, a cooperative launch that needs the whole GPU waits for a spinning barrier, and all
    /// clients' later launches wait behind it. Ranks that share the GPU would then deadlock.
    bool may_spin = true;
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
  /// Waits for the last call or replay. Throws if it, or one before it, gave up waiting for another rank.
  void synchronize();

  /// Sets the cell for all later PME solves, including replays of the caller's graphs. If `streams`, which
  /// may be empty, are capturing, each replay of that graph sets the cell instead. If `was_captured` or
  /// `is_capturing`, the caller must already have validated `ewald`; otherwise it need only do so before the
  /// next call.
  void set_cell(const Ewald& ewald, std::span<const Stream> streams);

  /// Throws if one of the streams is capturing, unless all are in one capture and this plan can be captured.
  [[nodiscard]] bool is_capturing(std::span<const Stream> streams);
  [[nodiscard]] bool was_captured() const { return capture_ && capture_->was_captured(); }

  /// Collective. Waits for the last call, and returns its timings.
  [[nodiscard]] std::string timings();

  /// Refuses a call, by throwing the exception that is being handled. With several ranks the others may be in
  /// the call already, so it counts as a failure of `run`.
  [[noreturn]] void refuse();

 private:
  void connect_ranks();
  void prepare_graphs();
  void allocate_cell(Interaction interaction);

  void begin_call(int schedule, const Call& call);
  void launch_steps();
  void launch_graph(Kernel& graph);
  void capture_steps();
  [[nodiscard]] Kernel* find_graph();
  [[nodiscard]] std::unique_ptr<Kernel> build_graph();
  /// Enqueues the barrier with which the call begins, if there are other ranks in the IPC group.
  void enter(std::span<Queue* const> queues, bool is_graph);
  /// Enqueues all of the call, and returns once MPI's messages are done.
  void enqueue(const QueueSet& queues, bool is_graph);
  void end_call(bool waits);
  void await_last_call();
  void await_nccl(const NcclRounds& rounds, const Event& end) const;
  void wait_without_throwing() const noexcept;
  template <class Condition>
  void idle_until(Condition is_over);

  void require_no_failure() const;
  /// Fails the call with the exception that is being handled. Unless the call `has_begun`, its queues are
  /// left alone.
  [[noreturn]] void fail_call(bool has_begun);

  Communicator& communicator_;
  const Parts& parts_;
  Settings settings_;
  Workspace workspace_;  // its control block must outlive the barriers
  std::deque<Program> programs_;
  std::optional<Barriers> barriers_;           // if the IPC group has other ranks
  std::optional<ProgressLoop> progress_loop_;  // if there are other ranks, unless NCCL has their messages
  bool has_mpi_messages_ = false;              // on any rank
  std::optional<Tracer> tracer_;
  std::optional<DeviceCell> cell_;
  std::optional<CallOrder> order_;  // if this rank has parts
  std::optional<NcclRounds> nccl_rounds_;
  std::optional<GraphCapture> capture_;            // if the plan can be captured
  std::vector<std::optional<GraphCache>> graphs_;  // by schedule
  Launcher launcher_;
  PartQueues queues_;
  std::optional<Cause> failure_;

  // The current call.
  int schedule_ = 0;
  barrier::Word stamp_ = 0;  // replays of the caller's graphs are not counted
  Tracer* active_tracer_ = nullptr;
  bool is_captured_ = false;
  bool waits_on_host_ = false;
};

}  // namespace hyfft::engine
