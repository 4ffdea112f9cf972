// A schedule that is ready to run: it has a kernel for each step, and an event for each step that another
// waits for.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "framework/engine/control_block.hpp"
#include "framework/planner/schedule.hpp"
#include "kernels/device/part.hpp"

namespace hyfft::engine {

/// What a part must allocate, or the addresses that it got.
template <class T>
struct Arenas {
  T device{};
  T pinned{};
  T scratch{};  ///< for the kernels on stream 0; no others use scratch
};

/// The caller's arguments to a call, indexed by part. A convolution has one such list of outputs, and one of
/// multipliers, for each of its results.
struct Call {
  std::span<void* const> inputs;
  std::span<void* const> outputs;
  std::span<const Stream> streams;
  bool waits = false;  ///< for the result, before returning
  std::span<void* const> multipliers{};
  std::span<void* const> sums{};  ///< if the schedule has any
};

struct Instruction {
  const planner::Step* step = nullptr;
  std::string name;
  std::shared_ptr<Kernel> kernel;
  Operands operands;
  std::unique_ptr<Event> finished;

  /// The last call in which this step was settled, so that others could wait for it: a kernel's event had
  /// been recorded, or a message had finished. This matters because a CUDA stream that waits for an event not
  /// yet recorded does not wait at all. It points into the control block if another rank waits for the step.
  std::atomic<std::uint64_t>* settled_in = &unshared;
  std::atomic<std::uint64_t> unshared = 0;

  void settle(std::uint64_t call) { settled_in->store(call, std::memory_order_release); }
  [[nodiscard]] bool is_settled(std::uint64_t call) const {
    return settled_in->load(std::memory_order_acquire) == call;
  }
};

/// The schedule may have more parts than `parts`. Those belong to the IPC group's other ranks, and this rank
/// only waits for their steps.
class Program {
 public:
  Program(planner::Schedule schedule, const Parts& parts, KernelChoice choice);

  [[nodiscard]] const planner::Schedule& schedule() const { return schedule_; }
  [[nodiscard]] const Arenas<Index>& needs(int part) const { return needs_[part]; }

  Instruction& instruction(int index) { return instructions_[index]; }
  /// Indices of instructions, in order.
  [[nodiscard]] const std::vector<int>& kernels_of(int part) const { return kernels_[part]; }
  [[nodiscard]] const std::vector<int>& messages() const { return messages_; }
  /// The streams besides the caller's that a part uses.
  [[nodiscard]] const std::vector<int>& side_streams(int part) const { return side_streams_[part]; }

  /// The most launches, records and waits that a part's steps put on one of its streams, when they are timed.
  [[nodiscard]] std::size_t count_operations(int part, int stream) const;

  /// The name of the kernel that transforms a stage's first tile on this rank. Empty if there is none.
  [[nodiscard]] std::string kernel_name(int stage) const;

  /// `share_events` takes a slot for each step, and makes the events that other ranks wait for. Once all
  /// ranks have done so, `open_events` opens theirs.
  void share_events(std::span<ControlBlock::Slot> slots);
  void open_events();
  void free_events_after_peers_close(ControlBlock& control);

  /// `place` gives the addresses of hyfft's own memory, and `bind` those of the caller's arrays before each
  /// call. `arenas[a][b]` is the address at which this rank's part a sees the memory of part b.
  void place(const std::vector<std::vector<Arenas<Address>>>& arenas);
  void bind(const Call& call);
  /// Where the PME solves of a part read their cell.
  void place_cell(int part, Address cell);

  /// Brings an instruction's operands up to date with `bind`.
  const Operands& operands_of(Instruction& instruction) const;

 private:
  [[nodiscard]] bool is_own(int part) const { return part < std::ssize(parts_); }
  void lay_out_buffers();
  void prepare(Instruction& instruction);
  [[nodiscard]] std::shared_ptr<Kernel> make_kernel(const planner::Step& step, const Operands& operands);

  planner::Schedule schedule_;
  const Parts& parts_;
  KernelChoice choice_;
  std::vector<Instruction> instructions_;
  std::vector<std::vector<int>> kernels_;
  std::vector<std::vector<int>> side_streams_;
  std::vector<int> messages_;
  std::vector<Arenas<Index>> needs_;
  std::vector<Index> offsets_;                 // of each buffer in its arena
  std::vector<std::vector<Address>> buffers_;  // as each part sees them
  std::span<ControlBlock::Slot> slots_;
  std::vector<std::vector<std::pair<StepShape, std::shared_ptr<Kernel>>>> operations_;  // by part
};

}  // namespace hyfft::engine
