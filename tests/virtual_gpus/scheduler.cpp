#include "tests/virtual_gpus/scheduler.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <random>
#include <set>
#include <thread>

#include "tests/virtual_gpus/immortal.hpp"
#include "tests/virtual_gpus/rules.hpp"

namespace virtual_gpus {
namespace {

using Clock = std::chrono::steady_clock;

struct ContextTasks {
  std::set<std::uint64_t> unfinished;  // their numbers
  TaskPointer last;
};

struct Scheduler {
  std::mutex mutex;
  std::condition_variable has_ready_tasks;
  std::multimap<unsigned, TaskPointer> ready;  // by priority
  std::map<const Context*, ContextTasks> contexts;
  std::uint64_t submitted = 0;
  bool has_host_called = false;  // since the scheduler's thread last looked
  Clock::time_point last_progress;
};

auto& scheduler = make_immortal<Scheduler>();

void finish(Task& task) {
  task.is_done = true;
  task.end = scheduler.last_progress = Clock::now();
  task.operation.work = nullptr;
  scheduler.contexts[task.operation.context].unfinished.erase(task.number);
  for (const TaskPointer& successor : std::exchange(task.successors, {})) {
    if (--successor->unfinished_predecessors == 0) scheduler.ready.emplace(successor->priority, successor);
  }
}

/// False if no task can finish now.
bool run_one_task() {
  for (auto entry = scheduler.ready.begin(); entry != scheduler.ready.end(); ++entry) {
    const TaskPointer task = entry->second;
    if (task->operation.work && !task->operation.work()) continue;
    scheduler.ready.erase(entry);
    finish(*task);
    return true;
  }
  return false;
}

void run_tasks(std::size_t most) {
  while (most > 0 && run_one_task()) --most;
}

void report_if_stuck() {
  const std::chrono::duration<double> stuck_for = Clock::now() - scheduler.last_progress;
  if (scheduler.ready.empty() || stuck_for.count() < machine().timeout_seconds) return;
  std::string list;
  for (const auto& [priority, task] : scheduler.ready)
    list += fmt::format("\n  {} on GPU {}", task->operation.name, task->operation.context->ordinal);
  report_violation(
      fmt::format("a deadlock: for {} seconds, all work has waited for{}", machine().timeout_seconds, list));
}

[[noreturn]] void work_while_the_host_is_away() {
  std::unique_lock lock(scheduler.mutex);
  while (true) {
    scheduler.has_ready_tasks.wait(lock, [] { return !scheduler.ready.empty(); });
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    lock.lock();
    if (!std::exchange(scheduler.has_host_called, false)) run_tasks(SIZE_MAX);
    report_if_stuck();
  }
}

// A task mostly inherits its predecessor's priority, so that one stream runs far ahead while another stalls.
unsigned draw_priority(const std::vector<TaskPointer>& predecessors) {
  return predecessors.empty() || draw(4) == 0 ? static_cast<unsigned>(draw(1 << 20))
                                              : predecessors.front()->priority;
}

}  // namespace

std::mutex& state_mutex() { return scheduler.mutex; }

std::size_t draw(std::size_t count) {
  static std::mt19937 random(machine().seed);
  return random() % count;
}

TaskPointer submit(Operation operation, std::vector<TaskPointer> predecessors) {
  if (scheduler.submitted == 0) std::thread(work_while_the_host_is_away).detach();
  ContextTasks& of_context = scheduler.contexts[operation.context];
  if (machine().has_one_queue) predecessors.push_back(of_context.last);
  std::erase_if(predecessors, [](const TaskPointer& task) { return !task || task->is_done; });

  auto task =
      std::make_shared<Task>(Task{std::move(operation), scheduler.submitted++, draw_priority(predecessors)});
  of_context.unfinished.insert(task->number);
  of_context.last = task;
  task->unfinished_predecessors = static_cast<int>(predecessors.size());
  for (const TaskPointer& predecessor : predecessors) predecessor->successors.push_back(task);
  if (scheduler.ready.empty()) {
    scheduler.last_progress = Clock::now();
    scheduler.has_ready_tasks.notify_one();
  }
  if (predecessors.empty()) scheduler.ready.emplace(task->priority, task);

  // Now and then the GPUs catch up with the host, since work that starts early shows other faults.
  scheduler.has_host_called = true;
  if (draw(32) == 0) run_tasks(draw(32));
  return task;
}

bool query(const TaskPointer& task) {
  if (!task || task->is_done) return true;
  scheduler.has_host_called = true;
  run_tasks(draw(4));
  return task->is_done;
}

void wait_until(const std::function<bool()>& is_over) {
  while (!is_over()) {
    scheduler.has_host_called = true;
    if (run_one_task()) continue;
    scheduler.mutex.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    scheduler.mutex.lock();
  }
}

void synchronize(TaskPointer task) {
  wait_until([awaited = std::move(task)] { return !awaited || awaited->is_done; });
}

void synchronize(const Context& context) {
  const std::set<std::uint64_t>& unfinished = scheduler.contexts[&context].unfinished;
  const std::uint64_t first_later = scheduler.submitted;
  wait_until([&] { return unfinished.empty() || *unfinished.begin() >= first_later; });
}

}  // namespace virtual_gpus
