// Lets the caller capture calls of a plan on one part in a CUDA graph. It orders the replays with the plan's
// other calls, and keeps the PME cell that they read up to date.
#pragma once

#include <memory>

#include "framework/engine/device_cell.hpp"
#include "kernels/device/part.hpp"

namespace hyfft::engine {

class GraphCapture {
 public:
  /// `queue` follows the caller's stream. `end` is the event that every plain call waits for and records; if
  /// `orders_replays`, so does every replay. Calls need no ordering unless the plan has a workspace, scratch
  /// or a cell.
  GraphCapture(std::unique_ptr<CallersGraphs> graphs, Queue& queue, Event& end, bool orders_replays,
               bool has_memory);

  /// For a PME solver, once.
  void use_cell(DeviceCell& cell);

  [[nodiscard]] bool was_captured() const { return was_captured_; }

  /// Throws if a call cannot join the graph that is being captured. `waits` is `Call::waits`.
  void require_capturable(bool waits) const;
  /// These two enclose each call that is captured.
  void begin_call();
  void end_call();

  /// Adds a write of the cell to the graph that is being captured.
  void capture_cell_write(const Ewald& ewald);
  /// Writes a changed cell at once, because a replay, unlike a plain call, cannot do so first. With
  /// `on_callers_stream` false, it uses a stream of its own.
  void write_cell_for_replays(bool on_callers_stream);

 private:
  [[nodiscard]] Event* replay_event() const { return orders_replays_ ? &end_ : nullptr; }
  void write_cell(Queue& queue);

  std::unique_ptr<CallersGraphs> graphs_;
  Queue& queue_;
  Event& end_;
  bool orders_replays_;
  bool calls_share_memory_;
  DeviceCell* cell_ = nullptr;
  std::unique_ptr<Queue> cell_queue_;
  bool was_captured_ = false;
  bool has_set_cell_since_capture_ = false;
};

}  // namespace hyfft::engine
