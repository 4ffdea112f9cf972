// Keeps a copy of a PME solver's unit cell in the memory of each part. Kernels read it there, because a CUDA
// graph would keep a kernel argument for ever.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/device/part.hpp"
#include "kernels/pme/influence.hpp"

namespace hyfft::engine {

class DeviceCell {
 public:
  DeviceCell(const Parts& parts, Interaction interaction);

  [[nodiscard]] Address address(int part) const { return copies_[part].operands.stores[0]; }

  /// Makes the copies stale, unless they hold that cell already. Returns whether it did.
  bool set(const Ewald& ewald);
  [[nodiscard]] bool is_stale() const { return is_stale_; }
  /// If the copies are stale, enqueues a write of the cell that was last set on each part's queue.
  void refresh(std::span<Queue* const> queues);

  /// Adds the writes to the graph that the queues are capturing. They happen in each replay, and not now.
  void capture_write(std::span<Queue* const> queues, const Ewald& ewald);

 private:
  struct Copy {
    std::unique_ptr<Allocation> memory;
    std::unique_ptr<pme::CellWriter> writer;
    Operands operands;
  };

  void write(std::span<Queue* const> queues, const Ewald& ewald);

  Interaction interaction_;
  std::vector<Copy> copies_;
  std::optional<Ewald> ewald_;
  bool is_stale_ = false;
  bool graphs_write_ = false;  // if so, what the copies hold is not known
};

}  // namespace hyfft::engine
