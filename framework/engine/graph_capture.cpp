#include "framework/engine/graph_capture.hpp"

#include <utility>

#include "base/fail.hpp"

namespace hyfft::engine {

GraphCapture::GraphCapture(std::unique_ptr<CallersGraphs> graphs, const CallOrder& order, bool orders_replays,
                           bool calls_need_order)
    : graphs_(std::move(graphs)),
      order_(order),
      orders_replays_(orders_replays),
      calls_need_order_(calls_need_order) {}

void GraphCapture::use_cell(DeviceCell& cell, const Parts& parts) {
  cell_ = &cell;
  calls_need_order_ = true;
  cell_queues_.resize(parts.size());
  for (const auto& part : parts) {
    const Part::Scope scope(*part);
    own_queues_.push_back(part->make_queue());
  }
}

void GraphCapture::require_one_capture(std::span<Queue* const> queues) const {
  const Part::Scope scope(queues.front()->owner());
  for (const Queue* queue : queues.subspan(1)) {
    if (graphs_->are_in_one_capture(*queues.front(), *queue)) continue;
    fail(
        "a stream is capturing a CUDA graph, but streams 0 and {} of the call are not both in that capture; "
        "make all of them wait for an event of the capturing stream first",
        queue->owner().number());
  }
}

void GraphCapture::require_capturable(const Queue& queue, bool waits) const {
  if (waits) {
    fail(
        "this call waits for its result, but its stream is capturing a CUDA graph; use one that does not "
        "wait");
  }
  if (has_set_cell_since_capture_ && graphs_->has_call_in(queue)) {
    fail(
        "set_ewald changed the cell between two solves of one captured graph, whose replays would give both "
        "the last cell; pass the capturing stream to set_ewald before each solve");
  }
}

void GraphCapture::begin_call(std::span<Queue* const> given, std::span<Queue* const> all) {
  if (cell_ != nullptr && cell_->is_stale()) write_cell({});
  has_set_cell_since_capture_ = false;
  was_captured_ = true;
  order_.join(given);
  const Part::Scope scope(all.front()->owner());
  if (calls_need_order_) graphs_->begin_call(*all.front(), replay_event());
  order_.fork(all);
}

void GraphCapture::end_call(std::span<Queue* const> all) {
  order_.join(all);
  const Part::Scope scope(all.front()->owner());
  if (calls_need_order_) graphs_->end_call(*all.front(), replay_event());
}

void GraphCapture::write_cell_for_replays(std::span<Queue* const> queues) {
  has_set_cell_since_capture_ = true;
  write_cell(queues);
}

void GraphCapture::write_cell(std::span<Queue* const> queues) {
  for (std::size_t part = 0; part < cell_queues_.size(); ++part) {
    cell_queues_[part] = part < queues.size() ? queues[part] : own_queues_[part].get();
    order_.follow_last_call(*cell_queues_[part]);
  }
  cell_->refresh(cell_queues_);
  order_.end_call(cell_queues_);
  if (orders_replays_) return;
  for (Queue* own : std::span(cell_queues_).subspan(queues.size())) {  // no replay will wait for them
    const Part::Scope scope(own->owner());
    own->synchronize();
  }
}

}  // namespace hyfft::engine
