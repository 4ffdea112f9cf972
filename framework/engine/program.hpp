// A schedule that is ready to run: it has a kernel for each step, and an event for each step that another
// waits for.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "framework/planner/barriers.hpp"
#include "framework/planner/schedule.hpp"
#include "kernels/device/barrier.hpp"
#include "kernels/device/part.hpp"

namespace hyfft::engine {

inline constexpr Index buffer_alignment = 256;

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
  std::span<void* const> sums{};          ///< if the schedule has any
  std::span<const AtomOperands> atoms{};  ///< likewise
};

/// One barrier. It is a single launch unless it has very many flags.
using BarrierLaunches = std::vector<std::unique_ptr<Kernel>>;

void launch_all(const BarrierLaunches& launches, Queue& queue);

struct BarrierKernels {
  BarrierLaunches signal{};
  BarrierLaunches wait{};
  BarrierLaunches signal_and_wait{};  ///< for a step, the wait is that of the step with which it merges
};

struct Instruction {
  const planner::Step* step = nullptr;
  std::string name;
  std::shared_ptr<Kernel> kernel;
  Operands operands;
  /// A kernel of this rank has one if a step of this rank waits for it. The messages of a round of NCCL's
  /// share one on each part.
  std::shared_ptr<Event> finished;
  planner::StepBarriers barriers;
  BarrierKernels barrier_kernels;

  /// The stamp of the last call in which this step was settled, so that others could wait for it. A kernel of
  /// this rank, or a message of NCCL's, is settled once its event is recorded, because a CUDA stream that
  /// waits for an event not yet recorded does not wait at all. Any other step is settled once it has
  /// finished, and in an IPC group this points to its flag in the control block.
  barrier::Word* settled_in = &unshared;
  barrier::Word unshared = 0;

  void settle(barrier::Word stamp) const { barrier::store(settled_in, stamp); }
  [[nodiscard]] bool is_settled(barrier::Word stamp) const {
    return barrier::has_reached(barrier::load(settled_in), stamp);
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
  [[nodiscard]] const Instruction& instruction(int index) const { return instructions_[index]; }
  [[nodiscard]] std::span<const Instruction> instructions() const { return instructions_; }
  [[nodiscard]] bool is_own_step(int index) const { return is_own(schedule_.steps[index].part); }
  /// Indices of instructions, in order.
  [[nodiscard]] const std::vector<int>& kernels_of(int part) const { return kernels_[part]; }
  [[nodiscard]] const std::vector<int>& messages() const { return messages_; }
  /// The streams besides the caller's that a part uses.
  [[nodiscard]] const std::vector<int>& side_streams(int part) const { return side_streams_[part]; }

  /// The most launches, records and waits that a part's steps put on one of its streams, when they are timed.
  [[nodiscard]] std::size_t count_operations(int part, int stream) const;

  /// The name of the kernel that transforms a stage's first tile on this rank. Empty if there is none.
  [[nodiscard]] std::string kernel_name(int stage) const;

  /// Forgets that this rank's kernels were enqueued in the current call.
  void unsettle();

  /// `place` gives the addresses of hyfft's own memory, and `bind` those of the caller's arrays before each
  /// call. `arenas[a][b]` is the address at which this rank's part a sees the memory of part b.
  void place(const std::vector<std::vector<Arenas<Address>>>& arenas);
  void bind(const Call& call);
  /// Where PME's kernels on a part read their cell.
  void place_cell(int part, Address cell);

  /// Replaces the list by all addresses and numbers that may differ between two calls.
  void list_arguments(std::vector<Index>& list) const;

  /// Brings an instruction's operands up to date with `bind`.
  const Operands& operands_of(Instruction& instruction) const;

 private:
  [[nodiscard]] bool is_own(int part) const { return part < std::ssize(parts_); }
  void lay_out_buffers();
  void give_event_to(Instruction& instruction) const;
  void prepare(Instruction& instruction);
  [[nodiscard]] std::shared_ptr<Kernel> make_kernel(const planner::Step& step);
  [[nodiscard]] std::shared_ptr<Kernel> make_copy(const planner::Step& step) const;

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
  std::vector<std::vector<std::pair<StepShape, std::shared_ptr<Kernel>>>> operations_;  // by part
};

}  // namespace hyfft::engine
