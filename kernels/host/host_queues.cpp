#include "kernels/host/host_queues.hpp"

#include <algorithm>
#include <thread>

namespace hyfft {

HostQueues::HostQueues(std::optional<unsigned> seed) {
  if (seed) random_.emplace(*seed);
}

std::size_t HostQueues::add_queue() {
  const std::scoped_lock lock(mutex_);
  const auto queue = static_cast<std::size_t>(std::ranges::find(queue_states_, false, &QueueState::is_used) -
                                              queue_states_.begin());
  if (queue == queue_states_.size()) queue_states_.emplace_back();
  queue_states_[queue].is_used = true;
  return queue;
}

void HostQueues::remove_queue(std::size_t queue) {
  run_until(end_of(queue));
  const std::scoped_lock lock(mutex_);
  queue_states_[queue].is_used = false;
}

void HostQueues::reserve(std::size_t queue, std::size_t tasks) {
  const std::scoped_lock lock(mutex_);
  queue_states_[queue].entries.reserve(tasks);
}

HostQueues::Mark HostQueues::push(std::size_t queue, Task task) {
  const std::scoped_lock lock(mutex_);
  queue_states_[queue].entries.push_back({task, age_++});
  return {queue, ++queue_states_[queue].pushed};
}

HostQueues::Mark HostQueues::end_of(std::size_t queue) {
  const std::scoped_lock lock(mutex_);
  return {queue, queue_states_[queue].pushed};
}

bool HostQueues::is_reached(Mark mark) {
  const std::scoped_lock lock(mutex_);
  return reached(mark);
}

bool HostQueues::advance() {
  const std::scoped_lock lock(mutex_);
  if (random_ && (*random_)() % 4 != 0) return false;  // lets messages overtake kernels
  for (QueueState* queue_state = choose(); queue_state != nullptr; queue_state = choose()) {
    if (run_next(*queue_state)) return true;
  }
  return false;
}

void HostQueues::drop(std::size_t queue) {
  const std::scoped_lock lock(mutex_);
  QueueState& queue_state = queue_states_[queue];
  queue_state = {.pushed = queue_state.pushed, .finished = queue_state.pushed, .is_used = true};
}

void HostQueues::run_until(Mark mark) {
  const std::scoped_lock lock(mutex_);
  // A mark names only tasks that were pushed before it, so only a barrier can hold up the oldest task.
  while (!reached(mark)) {
    if (QueueState* queue_state = choose()) {
      run_next(*queue_state);
    } else {
      std::this_thread::yield();
    }
  }
}

bool HostQueues::reached(Mark mark) const {
  return mark.tasks == 0 || queue_states_[mark.queue].finished >= mark.tasks;
}

bool HostQueues::can_run(const QueueState& queue_state) const {
  if (queue_state.finished == queue_state.pushed) return false;
  const Task& task = queue_state.entries[queue_state.next].task;
  if (host::BarrierKernel* const* barrier = std::get_if<host::BarrierKernel*>(&task))
    return (*barrier)->poll();
  const Mark* awaited = std::get_if<Mark>(&task);
  return awaited == nullptr || reached(*awaited);
}

HostQueues::QueueState* HostQueues::choose() {
  QueueState* chosen = nullptr;
  unsigned candidates = 0;
  for (QueueState& queue_state : queue_states_) {
    if (!can_run(queue_state)) continue;
    ++candidates;
    const bool is_oldest =
        chosen == nullptr || queue_state.entries[queue_state.next].age < chosen->entries[chosen->next].age;
    if (random_ ? (*random_)() % candidates == 0 : is_oldest) chosen = &queue_state;
  }
  return chosen;
}

bool HostQueues::run_next(QueueState& queue_state) {
  const Task task = queue_state.entries[queue_state.next++].task;
  if (queue_state.next == queue_state.entries.size()) {
    queue_state.entries.clear();
    queue_state.next = 0;
  }
  ++queue_state.finished;
  if (Time* const* stamp = std::get_if<Time*>(&task)) **stamp = std::chrono::steady_clock::now();
  const Launch* launch = std::get_if<Launch>(&task);
  if (launch != nullptr) launch->kernel->run(nullptr, *launch->operands);
  return launch != nullptr;
}

}  // namespace hyfft
