// Enqueues a program's steps. Launch threads enqueue each part's kernels in order, while the calling thread
// runs the progress loop for the messages.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "comm/topology/cpu_affinity.hpp"
#include "framework/engine/nccl_rounds.hpp"
#include "framework/engine/program.hpp"
#include "framework/engine/progress_loop.hpp"
#include "framework/trace/tracer.hpp"

namespace hyfft::engine {

/// By part and stream. Several streams may be one queue.
using QueueTable = std::vector<std::vector<Queue*>>;

class Launcher {
 public:
  struct Job {
    Program& program;
    const QueueTable& queues;
    barrier::Word stamp;
    bool waits_on_host = false;  ///< for other ranks' flags
    /// The queues add to a graph. That takes one thread, and the order of enqueuing means nothing there.
    bool is_graph = false;
    ProgressLoop* progress_loop = nullptr;  ///< null if the calling thread has nothing to wait for
    /// One thread then enqueues all. NCCL's kernels spin, so no other thread's work may come between those of
    /// a round.
    NcclRounds* nccl_rounds = nullptr;
    Tracer* tracer = nullptr;
  };

  explicit Launcher(const Parts& parts);

  /// Returns once all steps are enqueued and MPI's messages are done. The other streams of a part follow what
  /// its stream 0 held before, and stream 0 ends by waiting for them.
  void run(const Job& job);

 private:
  /// How far a part is in the current job.
  struct PartState {
    std::unique_ptr<Event> fork_join_event;  // where the other streams leave stream 0, and join it again
    const CpuAffinity* affinity = nullptr;
    int launch_thread = 0;  // which launch thread enqueues this part's steps
    std::size_t next = 0;
    bool has_forked = false;
    bool has_joined = false;
  };

  void work(int thread, int threads) noexcept;
  /// Enqueues as many of a part's steps as it can without waiting. Returns whether it made progress.
  bool enqueue_ready_steps(int part);
  [[nodiscard]] bool can_enqueue(int index) const;
  void enqueue(int index);
  void wait_for_steps(Queue& queue, std::span<const int> indices) const;
  void fork(int part);
  void join(int part);

  const Parts& parts_;
  std::vector<PartState> part_states_;
  int launch_threads_ = 0;

  const Job* job_ = nullptr;
  std::atomic<int> busy_parts_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr error_;
};

}  // namespace hyfft::engine
