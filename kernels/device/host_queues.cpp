#include "kernels/device/host_queues.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

namespace hyfft {

HostQueues::HostQueues(std::optional<unsigned> seed) {
  if (seed) random_.emplace(*seed);
}

std::size_t HostQueues::add_queue() {
  const std::scoped_lock lock(mutex_);
  const auto queue =
      static_cast<std::size_t>(std::ranges::find(lines_, false, &Line::is_used) - lines_.begin());
  if (queue == lines_.size()) lines_.emplace_back();
  lines_[queue].is_used = true;
  return queue;
}

void HostQueues::remove_queue(std::size_t queue) {
  run_until(end_of(queue));
  const std::scoped_lock lock(mutex_);
  lines_[queue].is_used = false;
}

void HostQueues::reserve(std::size_t queue, std::size_t tasks) {
  const std::scoped_lock lock(mutex_);
  lines_[queue].entries.reserve(tasks);
}

HostQueues::Mark HostQueues::push(std::size_t queue, Task task) {
  const std::scoped_lock lock(mutex_);
  lines_[queue].entries.push_back({task, age_++});
  return {queue, ++lines_[queue].pushed};
}

HostQueues::Mark HostQueues::end_of(std::size_t queue) {
  const std::scoped_lock lock(mutex_);
  return {queue, lines_[queue].pushed};
}

bool HostQueues::is_reached(Mark mark) {
  const std::scoped_lock lock(mutex_);
  return reached(mark);
}

bool HostQueues::advance() {
  const std::scoped_lock lock(mutex_);
  if (random_ && (*random_)() % 4 != 0) return false;  // lets messages overtake kernels
  for (Line* line = choose(); line != nullptr; line = choose()) {
    if (run_next(*line)) return true;
  }
  return false;
}

void HostQueues::drop(std::size_t queue) {
  const std::scoped_lock lock(mutex_);
  Line& line = lines_[queue];
  line = {.pushed = line.pushed, .finished = line.pushed, .is_used = true};
}

void HostQueues::run_until(Mark mark) {
  const std::scoped_lock lock(mutex_);
  // A wait names only tasks that were pushed before it, so the oldest task of all processes can always run.
  while (!reached(mark)) {
    if (Line* line = choose()) {
      run_next(*line);
    } else {
      std::this_thread::yield();
    }
  }
}

bool HostQueues::reached(Mark mark) const {
  if (mark.counter != nullptr) return std::atomic_ref(*mark.counter) >= mark.tasks;
  return mark.tasks == 0 || lines_[mark.queue].finished >= mark.tasks;
}

bool HostQueues::can_run(const Line& line) const {
  if (line.finished == line.pushed) return false;
  const Mark* awaited = std::get_if<Mark>(&line.entries[line.next].task);
  return awaited == nullptr || reached(*awaited);
}

HostQueues::Line* HostQueues::choose() {
  Line* chosen = nullptr;
  unsigned candidates = 0;
  for (Line& line : lines_) {
    if (!can_run(line)) continue;
    ++candidates;
    const bool is_oldest =
        chosen == nullptr || line.entries[line.next].age < chosen->entries[chosen->next].age;
    if (random_ ? (*random_)() % candidates == 0 : is_oldest) chosen = &line;
  }
  return chosen;
}

bool HostQueues::run_next(Line& line) {
  const Task task = line.entries[line.next++].task;
  if (line.next == line.entries.size()) {
    line.entries.clear();
    line.next = 0;
  }
  ++line.finished;
  if (Time* const* stamp = std::get_if<Time*>(&task)) **stamp = std::chrono::steady_clock::now();
  if (const Raise* raise = std::get_if<Raise>(&task)) std::atomic_ref(*raise->counter) = raise->value;
  const Launch* launch = std::get_if<Launch>(&task);
  if (launch != nullptr) launch->kernel->run(nullptr, *launch->operands);
  return launch != nullptr;
}

}  // namespace hyfft
