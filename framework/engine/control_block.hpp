// The pages through which the engines of an IPC group see how far each other are.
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
  /// Stands for a step, an event or a part's memory.
  struct alignas(64) Slot {
    std::atomic<std::uint64_t> count;
    IpcHandle ipc_handle;
  };

  ControlBlock(SharedPages pages, const IpcGroups& ipc_groups, int rank, std::size_t slots);
  ControlBlock(const ControlBlock&) = delete;
  ControlBlock& operator=(const ControlBlock&) = delete;
  /// The rank has by now closed all that it opened.
  ~ControlBlock();

  /// The next slots. All ranks of the IPC group take the same ones in the same order.
  std::span<Slot> take(std::size_t count);

  /// Frees something that others may have opened, once they have all closed it. CUDA allows it no sooner, but
  /// a destructor cannot wait for other ranks. There is room for one thing for each slot.
  void free_after_peers_close(std::unique_ptr<Owned> event);
  void free_memory_after_peers_close(std::shared_ptr<void> memory);

  /// Calls are numbered from 1.
  void begin(std::uint64_t call, int schedule);
  /// This rank has enqueued all of the call's steps, and its messages are done.
  void end(std::uint64_t call);
  [[nodiscard]] bool have_all_ended(std::uint64_t call) const;

  /// The ranks that hold the call up.
  [[nodiscard]] std::set<int> find_late(std::uint64_t call) const;
  /// One that has begun it with another schedule.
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

/// Collective over all ranks. Null for a rank that is an IPC group by itself.
std::unique_ptr<ControlBlock> open_control_block(const Communicator& communicator,
                                                 const IpcGroups& ipc_groups, std::size_t slots);

}  // namespace hyfft::engine
