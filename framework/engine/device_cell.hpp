// Keeps a copy of a PME solver's unit cell in the memory of each part. Kernels read it there, because a CUDA
// graph would keep a kernel argument for ever.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/device/part.hpp"
#include "kernels/pme/influence.hpp"

namespace hyfft::engine {

class DeviceCell {
 public:
  explicit DeviceCell(const Parts& parts);

  [[nodiscard]] Address address(int part) const { return copies_[part].operands.stores[0]; }

  /// Makes all copies stale, unless they hold that cell already. Returns whether it did.
  bool set(const Ewald& ewald);
  [[nodiscard]] bool is_stale(int part) const { return copies_[part].is_stale; }
  /// Enqueues a write of the cell that was last set, to the copy on the queue's part.
  void refresh(Queue& queue);

  /// Adds a write to the graph that the queue is capturing. It happens in each replay, and not now.
  void capture_write(Queue& queue, const Ewald& ewald);

 private:
  struct Copy {
    std::unique_ptr<Allocation> memory;
    std::unique_ptr<pme::CellWriter> writer;
    Operands operands;
    bool is_stale = false;
  };

  void write(Queue& queue, const Ewald& ewald);

  std::vector<Copy> copies_;
  std::optional<Ewald> ewald_;
  bool graphs_write_ = false;  // if so, what the copies hold is not known
};

}  // namespace hyfft::engine
