// The waits between the ranks of an IPC group. Each part has a flag that says that it has begun a call, and
// each step that another rank waits for has one that says that it has finished.
//
// Flags are always raised by a barrier kernel. A rank normally waits for them in a barrier kernel too, so
// that its host waits for nothing. It may instead wait on the host, and enqueue a step once its flags are up.
#pragma once

#include <deque>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "framework/engine/program.hpp"
#include "framework/engine/workspace.hpp"

namespace hyfft::engine {

/// When the ranks of a plan wait on the host.
enum class HostWaits {
  never,
  /// On any thread but MPI's main one. Ranks whose threads enqueued the barriers of two plans in different
  /// orders could wait for each other.
  on_other_threads,
  /// Unless a graph has captured a call, after which only the GPU knows how many calls there have been. It is
  /// for ranks that share a GPU, where a spinning kernel would use up its whole turn or hold up others.
  until_captured,
  /// The plan has messages for MPI. Its calls block anyway, and MPI's copies could queue up behind a spinning
  /// kernel.
  always,
};

/// Collective. The same on all ranks of an IPC group.
HostWaits choose_host_waits(const Communicator& communicator, bool has_messages, bool shares_gpu);

/// Collective. Whether calls must begin with a barrier. A PME solver's programs all have the same steps,
/// whose own waits may do.
bool needs_entry_barrier(const Communicator& communicator, const Program& program, int parts,
                         HostWaits host_waits);

class Barriers {
 public:
  /// Gives each instruction of the programs its barriers. The workspace must have a control block.
  Barriers(const Parts& parts, const Workspace& workspace, std::deque<Program>& programs,
           HostWaits host_waits, bool has_entry, double timeout);

  /// For a call that this thread is about to make.
  [[nodiscard]] bool waits_on_host(bool was_captured) const;

  [[nodiscard]] bool has_entry() const { return !entries_.empty(); }
  /// The barriers with which a part begins a call of a schedule. It may write into any other part's buffers,
  /// so it waits until they have all begun the call too, and so have ended the one before.
  [[nodiscard]] const BarrierKernels& entry(int schedule, int part) const { return entries_[schedule][part]; }

  // These are for a rank that waits on the host.
  /// Throws if a rank has begun the call with another schedule.
  [[nodiscard]] bool have_others_begun(barrier::Word stamp) const;
  /// The ranks that have not begun the call or, if all have, those with a flag that this rank still needs.
  /// Throws if one of them has stopped.
  [[nodiscard]] std::set<int> find_late(const Program& program, barrier::Word stamp) const;

 private:
  /// A flag, and the part that raises it.
  struct Flag {
    int number;
    int part;
  };

  [[nodiscard]] Flag entry_flag(int part) const { return {workspace_.number_in_group(part), part}; }
  [[nodiscard]] Flag step_flag(const Program& program, int index) const;
  [[nodiscard]] int rank_of(int part) const;
  [[nodiscard]] barrier::Word* on_host(Flag flag) const { return &control_.flags()[flag.number]; }
  /// Throws if the flag is that of another kind of call.
  [[nodiscard]] bool is_up(Flag flag, barrier::Word stamp) const;

  /// Unless `begins_schedule` is negative, the signal of each part's first step counts the call.
  void add_to(Program& program, int begins_schedule) const;
  [[nodiscard]] BarrierKernels make_entry(int schedule, int part) const;
  /// As many launches as it takes to raise that flag, if any, and then to wait for the others.
  [[nodiscard]] BarrierLaunches make_launches(int part, std::optional<Flag> raised,
                                              std::span<const Flag> awaited, int begins_schedule = -1) const;
  [[nodiscard]] barrier::Barrier make_empty_barrier(int part) const;
  [[nodiscard]] std::vector<barrier::Word*> copies_of(Flag flag) const;

  const Parts& parts_;
  const Workspace& workspace_;
  const ControlBlock& control_;
  int group_parts_;
  HostWaits host_waits_;
  double timeout_;
  std::unique_ptr<Allocation> mapped_control_;
  std::vector<std::vector<BarrierKernels>> entries_;
};

}  // namespace hyfft::engine
