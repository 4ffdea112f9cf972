// The control block: shared pages in which the ranks of an IPC group publish their IPC handles and their
// progress.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "comm/topology/ipc_groups.hpp"

namespace hyfft::engine {

class ControlBlock {
 public:
  /// Describes a step, an event or a part's memory. `count` is a step's `Instruction::settled_in`, or the
  /// size of the memory.
  struct alignas(64) Slot {
    std::atomic<std::uint64_t> count;
    IpcHandle ipc_handle;
  };

  ControlBlock(SharedPages pages, const IpcGroups& ipc_groups, int rank, std::size_t slots);
  ControlBlock(const ControlBlock&) = delete;
  ControlBlock& operator=(const ControlBlock&) = delete;
  /// The rank must by now have closed every IPC handle that it opened.
  ~ControlBlock();

  /// Returns the next unused slots. All ranks of the IPC group take the same ones in the same order.
  std::span<Slot> take(std::size_t count);

  /// These free what other ranks may have opened, once they have all closed it. CUDA allows it no sooner, and
  /// a destructor cannot wait for other ranks. They allocate nothing, for up to one event for each slot.
  void free_after_peers_close(std::unique_ptr<Owned> event);
  void free_memory_after_peers_close(std::shared_ptr<void> memory);

  /// Calls are numbered from 1.
  void begin(std::uint64_t call, int schedule);
  /// Publishes that this rank has enqueued all of the call's steps, and that its messages are done.
  void end(std::uint64_t call);
  [[nodiscard]] bool have_all_ended(std::uint64_t call) const;

  /// The ranks that have not begun the call or, if all have, those that have not ended it.
  [[nodiscard]] std::set<int> find_late(std::uint64_t call) const;
  /// A rank that has begun the call with another schedule, if there is one.
  [[nodiscard]] std::optional<int> find_mismatched_rank(std::uint64_t call) const;

 private:
  struct Exported;
  struct Member;

  std::span<Member> members_;
  int first_rank_;
  int me_;
  Slot* next_slot_;
  std::shared_ptr<Exported> exported_;  // shared with the list of deferred frees
};

/// Collective over all ranks. Returns null on a rank that is alone in its IPC group.
std::unique_ptr<ControlBlock> open_control_block(const Communicator& communicator,
                                                 const IpcGroups& ipc_groups, std::size_t slots);

}  // namespace hyfft::engine
