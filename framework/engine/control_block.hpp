// The control block: shared pages in which the ranks of an IPC group publish their IPC handles, their flags,
// and why they have stopped.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "comm/topology/ipc_groups.hpp"
#include "kernels/device/barrier.hpp"

namespace hyfft::engine {

class ControlBlock {
 public:
  struct alignas(64) Member {
    barrier::Word status;  ///< see `barrier::status_of`
    std::atomic<bool> is_present;
    double timeout;
    Cause cause;  ///< if it has stopped for an error
  };

  struct PartMemory {
    IpcHandle ipc_handle;
    int rank;
  };

  /// Parts are numbered within the IPC group.
  struct Counts {
    std::size_t parts;
    std::size_t flags;
  };

  ControlBlock(SharedPages pages, const IpcGroups& ipc_groups, int rank, Counts counts);
  ControlBlock(const ControlBlock&) = delete;
  ControlBlock& operator=(const ControlBlock&) = delete;
  /// The rank must by now have closed every IPC handle that it opened.
  ~ControlBlock();

  [[nodiscard]] std::span<std::byte> bytes() const;
  [[nodiscard]] Member& member(int rank) const { return members_[rank - first_rank_]; }
  [[nodiscard]] std::span<PartMemory> parts() const { return parts_; }
  /// The copies of the flags that hosts read.
  [[nodiscard]] std::span<barrier::Word> flags() const { return flags_; }

  /// Frees memory that other ranks may have opened, once they have all closed it. CUDA allows it no sooner,
  /// and a destructor cannot wait for other ranks. It allocates nothing.
  void free_after_peers_close(std::shared_ptr<void> memory);

  /// Tells the other ranks that this one will raise no more flags, unless it has stopped before.
  void stop(barrier::Stop why, const Cause& cause = {}) const;
  [[nodiscard]] bool has_stopped(int rank) const { return barrier::load(&member(rank).status) != 0; }
  /// Throws the error that made that rank stop, which may have begun on yet another rank.
  [[noreturn]] void fail_for_stop(int rank) const;

  /// Throws if any rank has stopped, since no call can begin without it.
  void require_all_running() const;
  /// Throws if a barrier has given up on any rank, since this one may have loaded NaN from there.
  void require_no_barrier_failed() const;

 private:
  struct Exported;

  std::span<Member> members_;
  std::span<PartMemory> parts_;
  std::span<barrier::Word> flags_;
  int first_rank_;
  int rank_;
  std::shared_ptr<Exported> exported_;  // shared with the list of deferred frees
};

/// Collective over all ranks. Returns null on a rank that is alone in its IPC group.
std::unique_ptr<ControlBlock> open_control_block(const Communicator& communicator,
                                                 const IpcGroups& ipc_groups, ControlBlock::Counts counts);

}  // namespace hyfft::engine
