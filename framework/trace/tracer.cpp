#include "framework/trace/tracer.hpp"

#include <chrono>

#include "framework/trace/timings.hpp"

namespace hyfft::engine {

Tracer::Tracer(const Communicator& communicator, const Parts& parts, const std::string& path)
    : communicator_(communicator), parts_(parts), writes_file_(!path.empty()) {
  if (writes_file_ && communicator.rank() == 0) timeline_ = &Timeline::open(path);
  for (const auto& part : parts) {
    const Part::Scope scope(*part);
    origins_.push_back({part->make_queue(), part->make_event(true)});
  }
}

Tracer::~Tracer() {
  if (timeline_ != nullptr) timeline_->save();
}

// The wall clock, since it is the one that nodes share.
double Tracer::now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

void Tracer::begin_call(const planner::Schedule& schedule) {
  schedule_ = &schedule;
  timers_ = &all_timers_[&schedule];
  while (timers_->size() < schedule.steps.size()) {
    const int number = schedule.steps[timers_->size()].part;
    StepTimer& timer = timers_->emplace_back();
    if (number >= std::ssize(parts_)) continue;  // another rank's
    const Part::Scope scope(*parts_[number]);
    timer = {parts_[number]->make_event(true), parts_[number]->make_event(true)};
  }
  for (const auto& part : parts_) {
    const Part::Scope scope(*part);
    Origin& origin = origins_[part->number()];
    origin.queue->record(*origin.event);
    origin.event->wait();
    origin.time = now();
  }
}

std::vector<Span> Tracer::list_spans() const {
  std::vector<Span> spans;
  for (std::size_t index = 0; index < timers_->size(); ++index) {
    const planner::Step& step = schedule_->steps[index];
    const StepTimer& timer = (*timers_)[index];
    if (!timer.begin) continue;
    Span& span = spans.emplace_back(span_of(*schedule_, step));
    span.device = parts_[step.part]->device();
    const Origin& origin = origins_[step.part];
    const bool is_on_host = timer.ended != 0;
    span.begin = is_on_host ? timer.began : origin.time + timer.begin->seconds_since(*origin.event);
    span.end = is_on_host ? timer.ended : origin.time + timer.end->seconds_since(*origin.event);
  }
  return spans;
}

void Tracer::add_to_file() {
  const std::vector<std::vector<Span>> by_rank = communicator_.gather_lists(list_spans());
  if (timeline_ != nullptr) timeline_->add(by_rank);
}

std::string Tracer::timings() const {
  return summarise(communicator_.gather(digest(list_spans(), communicator_.size())));
}

}  // namespace hyfft::engine
