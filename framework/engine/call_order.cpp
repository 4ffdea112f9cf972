#include "framework/engine/call_order.hpp"

namespace hyfft::engine {

CallOrder::CallOrder(const Parts& parts) {
  for (const auto& part : parts) {
    const Part::Scope scope(*part);
    events_.push_back(part->make_event(false));
  }
  const Part::Scope scope(*parts.front());
  end_ = parts.front()->make_event(false);
  if (parts.size() == 1) return;
  collector_ = parts.front()->make_queue();
  collector_->reserve(parts.size() + 1);
}

void CallOrder::follow_last_call(Queue& queue) const {
  const Part::Scope scope(queue.owner());
  queue.wait(*end_);
}

void CallOrder::end_call(std::span<Queue* const> queues) const {
  Queue& last = collector_ ? *collector_ : *queues.front();
  if (collector_) join_into(last, queues);
  const Part::Scope scope(last.owner());
  last.record(*end_);
}

void CallOrder::join(std::span<Queue* const> queues) const { join_into(*queues.front(), queues.subspan(1)); }

void CallOrder::fork(std::span<Queue* const> queues) const {
  if (queues.size() > 1) fork_at(*events_.front(), queues);
}

void CallOrder::end_call_and_fork(std::span<Queue* const> queues) const { fork_at(*end_, queues); }

void CallOrder::join_into(Queue& target, std::span<Queue* const> queues) const {
  for (Queue* queue : queues) {
    if (queue->shares_stream_with(target)) continue;
    Event& event = *events_[queue->owner().number()];
    {
      const Part::Scope scope(queue->owner());
      queue->record(event);
    }
    const Part::Scope scope(target.owner());
    target.wait(event);
  }
}

void CallOrder::fork_at(Event& event, std::span<Queue* const> queues) {
  Queue& first = *queues.front();
  const Part::Scope scope(first.owner());
  first.record(event);
  for (Queue* queue : queues.subspan(1)) {
    if (queue->shares_stream_with(first)) continue;
    const Part::Scope there(queue->owner());
    queue->wait(event);
  }
}

}  // namespace hyfft::engine
