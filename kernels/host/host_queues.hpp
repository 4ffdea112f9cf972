// Queues for the host that follow the rules of CUDA's streams and events, so that what is missing a wait on
// a GPU is missing it here too. They have no threads: whoever waits for them runs their work.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <random>
#include <variant>
#include <vector>

#include "kernels/device/kernel.hpp"
#include "kernels/host/barrier.hpp"

namespace hyfft {

class HostQueues {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Reached when a queue has finished its first `tasks` tasks.
  struct Mark {
    std::size_t queue = 0;
    std::uint64_t tasks = 0;
  };
  struct Launch {
    Kernel* kernel;
    const Operands* operands;
  };
  /// Run a kernel, wait for a mark, wait for the barrier that has just run, or note the time.
  using Task = std::variant<Launch, Mark, host::BarrierKernel*, Time*>;

  /// Tasks run oldest first or, with a seed, in a random order that the queues and their waits allow.
  explicit HostQueues(std::optional<unsigned> seed);

  [[nodiscard]] bool is_shuffled() const { return random_.has_value(); }

  std::size_t add_queue();
  /// Frees a queue's number for reuse, after running what it still holds.
  void remove_queue(std::size_t queue);

  void reserve(std::size_t queue, std::size_t tasks);
  /// Returns the mark just after the task.
  Mark push(std::size_t queue, Task task);
  [[nodiscard]] Mark end_of(std::size_t queue);
  [[nodiscard]] bool is_reached(Mark mark);

  /// Runs at most one kernel, and returns whether it did.
  bool advance();
  /// Counts what a queue still holds as finished, without running it.
  void drop(std::size_t queue);
  void run_until(Mark mark);

 private:
  struct Entry {
    Task task;
    std::uint64_t age;
  };
  struct QueueState {
    std::vector<Entry> entries{};
    std::size_t next = 0;
    std::uint64_t pushed = 0;
    std::uint64_t finished = 0;
    bool is_used = false;
  };

  [[nodiscard]] bool reached(Mark mark) const;
  [[nodiscard]] bool can_run(const QueueState& queue_state) const;
  [[nodiscard]] QueueState* choose();
  /// Whether the task was a kernel.
  static bool run_next(QueueState& queue_state);

  std::mutex mutex_;
  std::vector<QueueState> queue_states_;
  std::uint64_t age_ = 0;
  std::optional<std::mt19937> random_;
};

}  // namespace hyfft
