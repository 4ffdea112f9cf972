// Allocates the memory that a plan's programs share, and opens that of the other ranks of its IPC group.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "comm/topology/ipc_groups.hpp"
#include "framework/engine/control_block.hpp"
#include "framework/engine/program.hpp"

namespace hyfft::engine {

/// The event that marks the end of each part's work, in even and in odd calls: a call waits for one set while
/// it records the other. This rank's parts come first, and then those of the IPC group's other ranks.
using EndEvents = std::array<std::vector<std::unique_ptr<Event>>, 2>;

class Workspace {
 public:
  /// `is_for_messages` says that MPI or other ranks may touch the device memory.
  Workspace(const Parts& parts, bool borrows_scratch, bool is_for_messages)
      : parts_(parts),
        borrows_scratch_(borrows_scratch),
        is_for_messages_(is_for_messages),
        needs_(parts.size()) {}

  /// Programs run one at a time, so a part needs only as much as the largest of them.
  void make_room_for(const Program& program);
  [[nodiscard]] Index bytes(int part) const;
  [[nodiscard]] Index scratch_bytes(int part) const { return needs_[part].scratch; }

  /// Collective, within `agree`. Gives the programs their memory. The IPC group has `parts` parts, and this
  /// rank's start at `first_part`. If it has several ranks, they also open each other's memory, step events
  /// and `ends`.
  void allocate(const Communicator& communicator, const IpcGroups& ipc_groups, int parts, int first_part,
                std::deque<Program>& programs, EndEvents& ends);
  /// Gives the programs the caller's scratch, one pointer for each part.
  void use_scratch(std::span<void* const> memory, std::deque<Program>& programs);
  void require_scratch() const;

  /// Null if this rank is alone in its IPC group.
  [[nodiscard]] ControlBlock* control() const { return control_.get(); }
  /// Owns all of the allocations.
  [[nodiscard]] std::shared_ptr<void> memory() const { return memory_; }

  /// For the engine's destructor. Hands the memory and events that other ranks may have open to the control
  /// block.
  void free_after_peers_close(std::deque<Program>& programs, EndEvents& ends);

 private:
  using Allocations = std::vector<std::unique_ptr<Allocation>>;

  void require_room(const Communicator& communicator) const;
  void allocate_part(int part, ControlBlock::Slot* slots, EndEvents& ends);
  void open_neighbour(int part, ControlBlock::Slot* slots, EndEvents& ends);

  const Parts& parts_;
  bool borrows_scratch_;
  bool is_for_messages_;
  std::vector<Arenas<Index>> needs_;       // by part
  std::unique_ptr<ControlBlock> control_;  // it must outlive all that is opened from other ranks
  // Shared, because MPI or other ranks may still use it when the plan is gone.
  std::shared_ptr<Allocations> memory_ = std::make_shared<Allocations>();
  Allocations opened_;
  std::vector<std::vector<Arenas<Address>>> arenas_;  // as `Program::place` takes them
};

}  // namespace hyfft::engine
