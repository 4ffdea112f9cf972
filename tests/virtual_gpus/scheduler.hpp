// Runs the GPUs' work, one task at a time, in a random order that keeps only the dependencies that CUDA
// promises. Most tasks run as late as they can, on the thread that waits for them, so that many are ready at
// once. A thread of the scheduler's takes over when the host is busy with something other than CUDA.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "tests/virtual_gpus/contexts.hpp"

namespace virtual_gpus {

/// It never blocks, and is called until it returns true. Each task has a copy, so it may keep state.
using Work = std::function<bool()>;

template <class Action>
Work done_at_once(const Action& action) {
  return [action] {
    action();
    return true;
  };
}

struct Operation {
  const Context* context;
  std::string_view name;  ///< of static storage
  Work work{};            ///< none if it only marks a place in a stream or a graph
};

struct Task;
using TaskPointer = std::shared_ptr<Task>;

struct Task {
  Operation operation;
  std::uint64_t number;
  unsigned priority;
  int unfinished_predecessors = 0;
  std::vector<TaskPointer> successors{};
  bool is_done = false;
  std::chrono::steady_clock::time_point end{};
};

/// It guards all state of the virtual GPUs, and is held while a task runs.
std::mutex& state_mutex();

/// Null predecessors are ignored.
TaskPointer submit(Operation operation, std::vector<TaskPointer> predecessors);

/// Lets the GPUs work a little first, if the task is unfinished. A null task is done.
bool query(const TaskPointer& task);

/// These release the lock while no task can run.
void wait_until(const std::function<bool()>& is_over);
void synchronize(TaskPointer task);
void synchronize(const Context& context);

/// A seeded random number below `count`.
std::size_t draw(std::size_t count);

}  // namespace virtual_gpus
