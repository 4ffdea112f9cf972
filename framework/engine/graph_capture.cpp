#include "framework/engine/graph_capture.hpp"

#include <utility>

#include "base/fail.hpp"

namespace hyfft::engine {

GraphCapture::GraphCapture(std::unique_ptr<CallersGraphs> graphs, Queue& queue, Event& end,
                           bool orders_replays, bool has_memory)
    : graphs_(std::move(graphs)),
      queue_(queue),
      end_(end),
      orders_replays_(orders_replays),
      calls_share_memory_(has_memory) {}

void GraphCapture::use_cell(DeviceCell& cell) {
  const Part::Scope scope(queue_.owner());
  cell_ = &cell;
  calls_share_memory_ = true;
  cell_queue_ = queue_.owner().make_queue();
}

void GraphCapture::require_capturable(bool waits) const {
  if (waits) {
    fail(
        "this call waits for its result, but its stream is capturing a CUDA graph; use one that does not "
        "wait");
  }
  if (has_set_cell_since_capture_ && graphs_->has_call_in(queue_)) {
    fail(
        "set_ewald changed the cell between two solves of one captured graph, whose replays would give both "
        "the last cell; pass the capturing stream to set_ewald before each solve");
  }
}

void GraphCapture::begin_call() {
  const Part::Scope scope(queue_.owner());
  if (cell_ != nullptr && cell_->is_stale(0)) write_cell(*cell_queue_);
  has_set_cell_since_capture_ = false;
  was_captured_ = true;
  if (calls_share_memory_) graphs_->begin_call(queue_, replay_event());
}

void GraphCapture::end_call() {
  const Part::Scope scope(queue_.owner());
  if (calls_share_memory_) graphs_->end_call(queue_, replay_event());
}

void GraphCapture::capture_cell_write(const Ewald& ewald) {
  begin_call();
  const Part::Scope scope(queue_.owner());
  cell_->capture_write(queue_, ewald);
  end_call();
}

void GraphCapture::write_cell_for_replays(bool on_callers_stream) {
  has_set_cell_since_capture_ = true;
  const Part::Scope scope(queue_.owner());
  write_cell(on_callers_stream ? queue_ : *cell_queue_);
}

void GraphCapture::write_cell(Queue& queue) {
  queue.wait(end_);
  cell_->refresh(queue);
  queue.record(end_);
  if (!orders_replays_ && &queue == cell_queue_.get()) queue.synchronize();  // no replay will wait for `end_`
}

}  // namespace hyfft::engine
