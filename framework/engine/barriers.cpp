#include "framework/engine/barriers.hpp"

#include "comm/transport/transport.hpp"

namespace hyfft::engine {

using barrier::Barrier;
using barrier::Word;

HostWaits choose_host_waits(const Communicator& communicator, bool has_messages, bool shares_gpu) {
  if (has_messages) return HostWaits::always;
  int thread_level = MPI_THREAD_SINGLE;
  check_mpi(MPI_Query_thread(&thread_level), "looking at MPI");
  const bool has_one_thread = communicator.holds_everywhere(thread_level <= MPI_THREAD_SERIALIZED);
  if (shares_gpu) return HostWaits::until_captured;
  return has_one_thread ? HostWaits::never : HostWaits::on_other_threads;
}

// Without that barrier, each part's first step must count the call, in the barrier that raises its flag.
bool needs_entry_barrier(const Communicator& communicator, const Program& program, int parts,
                         HostWaits host_waits) {
  bool can_do_without = host_waits != HostWaits::always && program.schedule().influence;
  for (int part = 0; part < parts && can_do_without; ++part) {
    const std::vector<int>& kernels = program.kernels_of(part);
    const auto barriers =
        kernels.empty() ? planner::StepBarriers() : program.instruction(kernels.front()).barriers;
    can_do_without = barriers.signals && barriers.awaited.empty();
  }
  return !communicator.holds_everywhere(can_do_without && keeps_calls_apart(program.schedule(), parts));
}

Barriers::Barriers(const Parts& parts, const Workspace& workspace, std::deque<Program>& programs,
                   HostWaits host_waits, bool has_entry, double timeout)
    : parts_(parts),
      workspace_(workspace),
      control_(*workspace.control()),
      group_parts_(static_cast<int>(control_.parts().size())),
      host_waits_(host_waits),
      timeout_(timeout) {
  control_.member(rank_of(0)).timeout = timeout;
  {
    const Part::Scope scope(*parts.front());
    mapped_control_ = parts.front()->map_host_memory(control_.bytes());
  }
  for (int schedule = 0; schedule < std::ssize(programs); ++schedule) {
    add_to(programs[schedule], has_entry ? -1 : schedule);
    if (!has_entry) continue;
    std::vector<BarrierKernels>& entries = entries_.emplace_back();
    for (int part = 0; part < std::ssize(parts); ++part) entries.push_back(make_entry(schedule, part));
  }
}

bool Barriers::waits_on_host(bool was_captured) const {
  if (host_waits_ == HostWaits::never || was_captured) return false;
  return host_waits_ != HostWaits::on_other_threads || !is_mpis_main_thread();
}

bool Barriers::is_up(Flag flag, Word stamp) const {
  const Word theirs = barrier::load(on_host(flag));
  if (barrier::call_of(theirs) == barrier::call_of(stamp) && theirs != stamp)
    fail_for_mismatched_call(rank_of(flag.part));
  return barrier::has_reached(theirs, stamp);
}

// This rank's own kernels and messages follow the event that ends its last call. To wait for its own flags
// too would leave the GPU idle, and a rank that takes turns on it would lose its turn.
bool Barriers::have_others_begun(Word stamp) const {
  bool have_begun = true;
  for (auto part = static_cast<int>(parts_.size()); part < group_parts_; ++part)
    have_begun &= is_up(entry_flag(part), stamp);
  return have_begun;
}

// A rank stops only after its last flag is up, so the flag is read after the status.
std::set<int> Barriers::find_late(const Program& program, Word stamp) const {
  std::set<int> late;
  const auto look_at = [&](Flag flag) {
    const int rank = rank_of(flag.part);
    const bool has_stopped = control_.has_stopped(rank);
    if (is_up(flag, stamp)) return;
    if (has_stopped) control_.fail_for_stop(rank);
    late.insert(rank);
  };
  for (auto part = static_cast<int>(parts_.size()); part < group_parts_ && has_entry(); ++part)
    look_at(entry_flag(part));
  if (!late.empty()) return late;
  for (const Instruction& instruction : program.instructions()) {
    for (const int index : instruction.barriers.awaited) look_at(step_flag(program, index));
  }
  return late;
}

Barriers::Flag Barriers::step_flag(const Program& program, int index) const {
  return {group_parts_ + index, program.schedule().steps[index].part};
}

int Barriers::rank_of(int part) const { return control_.parts()[workspace_.number_in_group(part)].rank; }

void Barriers::add_to(Program& program, int begins_schedule) const {
  const auto awaited_by = [&](int index) {
    std::vector<Flag> flags;
    for (const int step : program.instruction(index).barriers.awaited)
      flags.push_back(step_flag(program, step));
    return flags;
  };
  for (int index = 0; index < std::ssize(program.instructions()); ++index) {
    Instruction& instruction = program.instruction(index);
    const Flag flag = step_flag(program, index);
    const bool is_own_kernel = flag.part < std::ssize(parts_) && !instruction.step->is_message();
    if (!is_own_kernel) {
      instruction.settled_in = on_host(flag);
      continue;
    }
    BarrierKernels& kernels = instruction.barrier_kernels;
    const int begins = index == program.kernels_of(flag.part).front() ? begins_schedule : -1;
    if (instruction.barriers.signals) kernels.signal = make_launches(flag.part, flag, {}, begins);
    if (host_waits_ == HostWaits::always) continue;
    kernels.wait = make_launches(flag.part, std::nullopt, awaited_by(index));
    if (const std::optional next = instruction.barriers.merges_with)
      kernels.signal_and_wait = make_launches(flag.part, flag, awaited_by(*next), begins);
  }
}

BarrierKernels Barriers::make_entry(int schedule, int part) const {
  BarrierKernels kernels{.signal = make_launches(part, entry_flag(part), {}, schedule)};
  if (host_waits_ == HostWaits::always) return kernels;
  std::vector<Flag> others;
  for (auto other = static_cast<int>(parts_.size()); other < group_parts_; ++other)
    others.push_back(entry_flag(other));
  kernels.wait = make_launches(part, std::nullopt, others);
  kernels.signal_and_wait = make_launches(part, entry_flag(part), others, schedule);
  return kernels;
}

BarrierLaunches Barriers::make_launches(int part, std::optional<Flag> raised, std::span<const Flag> awaited,
                                        int begins_schedule) const {
  std::vector<Barrier> barriers;
  const auto with_room = [&](int Barrier::* count) -> Barrier& {
    if (barriers.empty() || barriers.back().*count == Barrier::most_flags)
      barriers.push_back(make_empty_barrier(part));
    return barriers.back();
  };
  for (Word* copy : raised ? copies_of(*raised) : std::vector<Word*>()) {
    Barrier& barrier = with_room(&Barrier::raises);
    barrier.raised[barrier.raises++] = copy;
    barrier.publishes_data = raised && raised->number >= group_parts_;
  }
  for (const Flag flag : awaited) {
    Barrier& barrier = with_room(&Barrier::awaits);
    const int rank = rank_of(flag.part);
    barrier.awaited[barrier.awaits++] = {.flag = workspace_.barrier_memory(part, part).flags + flag.number,
                                         .status = &control_.member(rank).status,
                                         .rank = rank};
  }
  if (!barriers.empty()) barriers.front().begins_schedule = begins_schedule;

  const Part::Scope scope(*parts_[part]);
  BarrierLaunches launches;
  for (const Barrier& barrier : barriers) launches.push_back(parts_[part]->make_barrier(barrier));
  return launches;
}

// One part that gives up must stop the signals of the rank's other parts too, whose data may come from it.
Barrier Barriers::make_empty_barrier(int part) const {
  const Workspace::BarrierMemory memory = workspace_.barrier_memory(part, part);
  Word* status = &control_.member(rank_of(part)).status;
  return {.stamp = memory.stamp,
          .status = status,
          .has_given_up = parts_.size() == 1 ? memory.has_given_up : status,
          .timeout_ns = static_cast<Word>(timeout_ * 1e9),
          .buffers = workspace_.buffers(part).data(),
          .buffer_bytes = workspace_.buffers(part).size()};
}

// Each waiting part has a copy in its own memory, so that it spins on no link.
std::vector<Word*> Barriers::copies_of(Flag flag) const {
  std::vector<Word*> copies;
  if (host_waits_ != HostWaits::never) copies.push_back(on_host(flag));
  if (host_waits_ == HostWaits::always) return copies;
  for (auto other = static_cast<int>(parts_.size()); other < group_parts_; ++other)
    copies.push_back(workspace_.barrier_memory(flag.part, other).flags + flag.number);
  return copies;
}

}  // namespace hyfft::engine
