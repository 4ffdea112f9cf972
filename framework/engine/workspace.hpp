// Allocates the memory that a plan's programs share, and opens that of the other ranks of its IPC group.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "comm/topology/ipc_groups.hpp"
#include "framework/engine/control_block.hpp"
#include "framework/engine/program.hpp"

namespace hyfft::engine {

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

  /// All of a part's communication buffers on its device.
  [[nodiscard]] std::span<std::byte> buffers(int part) const {
    return {arenas_[part][part].device.pointer, static_cast<std::size_t>(needs_[part].device)};
  }

  /// Collective, within `agree`. Gives the programs their memory. The IPC group has `parts` parts, and this
  /// rank's start at `first_part`. If it has several ranks, they also open each other's memory.
  void allocate(const Communicator& communicator, const IpcGroups& ipc_groups, int parts, int first_part,
                std::deque<Program>& programs);
  /// Gives the programs the caller's scratch, one pointer for each part.
  void use_scratch(std::span<void* const> memory, std::deque<Program>& programs);
  void require_scratch() const;

  /// Null if this rank is alone in its IPC group.
  [[nodiscard]] ControlBlock* control() const { return control_.get(); }
  /// Owns all of the allocations.
  [[nodiscard]] std::shared_ptr<void> memory() const { return memory_; }

  /// In an IPC group, a part's allocation starts with what its barriers need.
  struct BarrierMemory {
    barrier::Word* stamp;
    barrier::Word* has_given_up;
    barrier::Word* flags;  ///< one for each part of the group, and then one for each step
  };
  /// That of `part`, at the address at which this rank's part `viewer` sees it.
  [[nodiscard]] BarrierMemory barrier_memory(int viewer, int part) const;
  /// Programs number this rank's parts first. This gives the number on which all ranks of the group agree.
  [[nodiscard]] int number_in_group(int part) const { return (first_part_ + part) % group_parts_; }

  /// For the engine's destructor. Hands the memory that other ranks may have open to the control block.
  void free_after_peers_close();

 private:
  using Allocations = std::vector<std::unique_ptr<Allocation>>;

  void require_room(const Communicator& communicator) const;
  void allocate_part(int part, int rank);
  void open_neighbour(int part);

  const Parts& parts_;
  bool borrows_scratch_;
  bool is_for_messages_;
  int group_parts_ = 1;
  int first_part_ = 0;
  Index barrier_bytes_ = 0;
  std::vector<Arenas<Index>> needs_;       // by part
  std::unique_ptr<ControlBlock> control_;  // it must outlive all that is opened from other ranks
  // Shared, because MPI or other ranks may still use it when the plan is gone.
  std::shared_ptr<Allocations> memory_ = std::make_shared<Allocations>();
  Allocations opened_;
  std::vector<std::vector<Arenas<Address>>> arenas_;  // as `Program::place` takes them
};

}  // namespace hyfft::engine
