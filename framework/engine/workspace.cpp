#include "framework/engine/workspace.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "comm/topology/cpu_affinity.hpp"
#include "comm/topology/memory_check.hpp"

namespace hyfft::engine {

void Workspace::make_room_for(const Program& program) {
  for (int part = 0; part < std::ssize(parts_); ++part) {
    const Arenas<Index>& needs = program.needs(part);
    Arenas<Index>& most = needs_[part];
    most = {.device = std::max(most.device, needs.device),
            .pinned = std::max(most.pinned, needs.pinned),
            .scratch = std::max(most.scratch, needs.scratch)};
  }
}

Index Workspace::bytes(int part) const {
  const Arenas<Index>& needs = needs_[part];
  return needs.device + needs.pinned + (borrows_scratch_ ? 0 : needs.scratch);
}

void Workspace::allocate(const Communicator& communicator, const IpcGroups& ipc_groups, int parts,
                         int first_part, std::deque<Program>& programs, EndEvents& ends) {
  require_room(communicator);
  for (const auto& part : parts_) part->make_deferred_tables();

  constexpr int slots_per_part = 3;  // one for its memory, and two for its end events
  std::size_t slots = slots_per_part * parts;
  for (const Program& program : programs) slots += program.schedule().steps.size();
  control_ = open_control_block(communicator, ipc_groups, slots);
  const std::span of_parts =
      control_ ? control_->take(slots_per_part * parts) : std::span<ControlBlock::Slot>();
  const auto slots_of = [&](int part) {
    return control_ ? &of_parts[(first_part + part) % parts * slots_per_part] : nullptr;
  };

  const auto own = static_cast<int>(parts_.size());
  arenas_.assign(own, std::vector<Arenas<Address>>(parts));
  for (int part = 0; part < own; ++part) allocate_part(part, slots_of(part), ends);
  for (Program& program : programs) {
    if (control_) program.share_events(control_->take(program.schedule().steps.size()));
  }
  communicator.agree_on_errors();  // after it, every rank has written its IPC handles
  for (int part = own; part < parts; ++part) open_neighbour(part, slots_of(part), ends);
  for (Program& program : programs) {
    if (control_) program.open_events();
    program.place(arenas_);
  }
}

void Workspace::require_room(const Communicator& communicator) const {
  std::vector<MemoryRequest> requests;
  for (const auto& part : parts_) {
    const Index pinned = needs_[part->number()].pinned;
    requests.push_back({part.get(), Memory::pinned, pinned});
    requests.push_back(
        {part.get(), Memory::device, bytes(part->number()) - pinned + part->deferred_table_bytes()});
  }
  require_room_for_all(communicator, requests);
}

void Workspace::allocate_part(int part, ControlBlock::Slot* slots, EndEvents& ends) {
  const Part& owner = *parts_[part];
  const Part::Scope scope(owner);
  const Arenas<Index>& needs = needs_[part];
  Arenas<Address> arena;
  if (const Index device_bytes = bytes(part) - needs.pinned; device_bytes > 0) {
    memory_->push_back(owner.allocate(device_bytes, is_for_messages_ ? Memory::comm_buffer : Memory::device,
                                      slots == nullptr ? nullptr : &slots->ipc_handle));
    arena.device = memory_->back()->address();
    if (!borrows_scratch_) arena.scratch = arena.device + needs.device;
  }
  if (needs.pinned > 0) {
    affinity_of(owner.device()).run([&] {
      const Part::Scope there(owner);
      memory_->push_back(owner.allocate(needs.pinned, Memory::pinned));
    });
    arena.pinned = memory_->back()->address();
  }
  for (std::vector<Arenas<Address>>& seen : arenas_) seen[part] = arena;
  if (slots == nullptr) return;
  slots->count = needs.device;
  for (auto& events : ends) events[part] = owner.make_shared_event((++slots)->ipc_handle);
}

void Workspace::open_neighbour(int part, ControlBlock::Slot* slots, EndEvents& ends) {
  for (const auto& viewer : parts_) {
    const Part::Scope scope(*viewer);
    if (slots->count > 0)
      arenas_[viewer->number()][part].device =
          opened_.emplace_back(viewer->open_memory(slots->ipc_handle))->address();
  }
  const Part::Scope scope(*parts_.front());
  for (auto& events : ends) events.push_back(parts_.front()->open_event((++slots)->ipc_handle));
}

void Workspace::use_scratch(std::span<void* const> memory, std::deque<Program>& programs) {
  for (int part = 0; part < std::ssize(parts_); ++part)
    arenas_[part][part].scratch = {static_cast<std::byte*>(memory[part]), parts_[part].get()};
  for (Program& program : programs) program.place(arenas_);
}

void Workspace::require_scratch() const {
  for (int part = 0; part < std::ssize(parts_); ++part) {
    if (scratch_bytes(part) > 0 && arenas_[part][part].scratch.pointer == nullptr)
      fail("this plan borrows its scratch, but has none yet; call plan.use_scratch first");
  }
}

void Workspace::free_after_peers_close(std::deque<Program>& programs, EndEvents& ends) {
  if (!control_) return;
  for (Program& program : programs) program.free_events_after_peers_close(*control_);
  control_->free_memory_after_peers_close(std::move(memory_));
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    for (auto& events : ends) control_->free_after_peers_close(std::move(events[part]));
  }
}

}  // namespace hyfft::engine
