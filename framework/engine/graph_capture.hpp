// Lets the caller capture a plan's calls in a CUDA graph. It orders the replays with the plan's other calls,
// and keeps the PME cell that they read up to date.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "framework/engine/call_order.hpp"
#include "framework/engine/device_cell.hpp"

namespace hyfft::engine {

/// Each span has a queue for each of the first few parts, which follows the caller's stream.
class GraphCapture {
 public:
  /// If `orders_replays`, every replay takes its place in `order`, as plain calls do. Calls need no ordering
  /// unless they share memory or barriers.
  GraphCapture(std::unique_ptr<CallersGraphs> graphs, const CallOrder& order, bool orders_replays,
               bool calls_need_order);

  /// For a PME solver, once.
  void use_cell(DeviceCell& cell, const Parts& parts);

  [[nodiscard]] bool was_captured() const { return was_captured_; }

  /// Throws unless the queues are all in one capture.
  void require_one_capture(std::span<Queue* const> queues) const;
  /// Throws if a call cannot join the graph that is being captured. `waits` is `Call::waits`.
  void require_capturable(const Queue& queue, bool waits) const;

  /// These two enclose each call that is captured. Only the first queue need be capturing before.
  void begin_call(std::span<Queue* const> given, std::span<Queue* const> all);
  void end_call(std::span<Queue* const> all);

  /// Writes a changed cell at once, because a replay, unlike a plain call, cannot do so first. For the parts
  /// beyond `queues`, it uses streams of its own.
  void write_cell_for_replays(std::span<Queue* const> queues);

 private:
  [[nodiscard]] Event* replay_event() const { return orders_replays_ ? &order_.end() : nullptr; }
  void write_cell(std::span<Queue* const> queues);

  std::unique_ptr<CallersGraphs> graphs_;
  const CallOrder& order_;
  bool orders_replays_;
  bool calls_need_order_;
  DeviceCell* cell_ = nullptr;
  std::vector<std::unique_ptr<Queue>> own_queues_;  // by part, for the cell
  std::vector<Queue*> cell_queues_;
  bool was_captured_ = false;
  bool has_set_cell_since_capture_ = false;
};

}  // namespace hyfft::engine
