#include "framework/engine/part_queues.hpp"

#include <algorithm>

namespace hyfft::engine {

void cancel_all(std::span<const std::unique_ptr<Queue>> queues) noexcept {
  for (const auto& queue : queues) {
    try {
      const Part::Scope scope(queue->owner());
      queue->cancel();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report
    }
  }
}

void QueueSet::add_part(Queue& queue, int streams) {
  table.emplace_back(streams, &queue);
  first.push_back(&queue);
}

PartQueues::PartQueues(const Parts& parts, const std::deque<Program>& programs, int streams, int helpers)
    : parts_(parts), streams_(streams), named_(parts.size() - helpers), given_(parts.size()) {
  for (const auto& part : parts) {
    const Part::Scope scope(*part);
    plain_.add_part(plain_.keep(part->make_callers_queue()), streams);
    std::vector<Queue*>& queues = plain_.table.back();
    for (const Program& program : programs) {
      for (const int stream : program.side_streams(part->number())) {
        if (queues[stream] == queues[0]) queues[stream] = &plain_.keep(part->make_queue());
      }
    }
  }
}

void PartQueues::reserve(const std::deque<Program>& programs, int parts_in_group) {
  // The barrier on entry, a wait for each side stream and for the last call, two records, and the cell.
  const std::size_t to_enter_and_leave = 2 * parts_in_group + streams_ + 4;
  for (const auto& part : parts_) {
    const Part::Scope scope(*part);
    for (const Program& program : programs) {
      for (int stream = 0; stream < streams_; ++stream) {
        plain_.table[part->number()][stream]->reserve(to_enter_and_leave +
                                                      program.count_operations(part->number(), stream));
      }
    }
  }
}

void PartQueues::follow(std::span<const Stream> streams) {
  given_ = streams.size();
  while (given_ > std::max<std::size_t>(named_, 1) && streams[given_ - 1] == nullptr) --given_;
  for (std::size_t part = 0; part < streams.size(); ++part) plain_.first[part]->follow(streams[part]);
}

QueueSet PartQueues::for_capture() const {
  QueueSet set;
  for (Queue* queue : given()) set.add_part(*queue, streams_);
  for (std::size_t part = given_; part < parts_.size(); ++part) {
    const Part::Scope scope(*parts_[part]);
    set.add_part(set.keep(parts_[part]->make_queue()), streams_);
  }
  return set;
}

QueueSet PartQueues::for_graph(GraphBuilder& builder) const {
  QueueSet set;
  for (const auto& part : parts_) {
    const Part::Scope scope(*part);
    set.add_part(set.keep(builder.make_queue()), streams_);
    for (int stream = 1; stream < streams_; ++stream)
      set.table.back()[stream] = &set.keep(builder.make_queue());
  }
  return set;
}

}  // namespace hyfft::engine
