#include "framework/engine/workspace.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "comm/topology/cpu_affinity.hpp"
#include "comm/topology/memory_check.hpp"

namespace hyfft::engine {

constexpr int words_before_flags = 2;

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
                         int first_part, std::deque<Program>& programs) {
  require_room(communicator);
  for (const auto& part : parts_) part->make_deferred_tables();

  group_parts_ = parts;
  first_part_ = first_part;
  std::size_t steps = 0;
  for (const Program& program : programs) steps = std::max(steps, program.schedule().steps.size());
  control_ = open_control_block(communicator, ipc_groups, {static_cast<std::size_t>(parts), parts + steps});
  if (control_) {
    const auto words = static_cast<Index>(words_before_flags + control_->flags().size());
    barrier_bytes_ = round_up(words * Index{sizeof(barrier::Word)}, buffer_alignment);
  }

  const auto own = static_cast<int>(parts_.size());
  arenas_.assign(own, std::vector<Arenas<Address>>(parts));
  for (int part = 0; part < own; ++part) allocate_part(part, communicator.rank());
  communicator.agree_on_errors();  // after it, every rank has written its IPC handles and cleared its flags
  for (int part = own; part < parts; ++part) open_neighbour(part);
  for (Program& program : programs) program.place(arenas_);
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

void Workspace::allocate_part(int part, int rank) {
  const Part& owner = *parts_[part];
  const Part::Scope scope(owner);
  const Arenas<Index>& needs = needs_[part];
  ControlBlock::PartMemory* shared = control_ ? &control_->parts()[number_in_group(part)] : nullptr;
  Arenas<Address> arena;
  if (const Index device_bytes = barrier_bytes_ + bytes(part) - needs.pinned; device_bytes > 0) {
    memory_->push_back(owner.allocate(device_bytes, is_for_messages_ ? Memory::comm_buffer : Memory::device,
                                      shared == nullptr ? nullptr : &shared->ipc_handle));
    arena.device = memory_->back()->address() + barrier_bytes_;
    if (!borrows_scratch_) arena.scratch = arena.device + needs.device;
  }
  if (shared != nullptr) {
    shared->rank = rank;
    run_privately(*owner.make_transfer(barrier_bytes_), {.stores = {memory_->back()->address()}});
  }
  if (needs.pinned > 0) {
    affinity_of(owner.device()).run([&] {
      const Part::Scope there(owner);
      memory_->push_back(owner.allocate(needs.pinned, Memory::pinned));
    });
    arena.pinned = memory_->back()->address();
  }
  for (std::vector<Arenas<Address>>& seen : arenas_) seen[part] = arena;
}

void Workspace::open_neighbour(int part) {
  const IpcHandle& ipc_handle = control_->parts()[number_in_group(part)].ipc_handle;
  for (const auto& viewer : parts_) {
    const Part::Scope scope(*viewer);
    arenas_[viewer->number()][part].device =
        opened_.emplace_back(viewer->open_memory(ipc_handle))->address() + barrier_bytes_;
  }
}

Workspace::BarrierMemory Workspace::barrier_memory(int viewer, int part) const {
  auto* words = reinterpret_cast<barrier::Word*>(arenas_[viewer][part].device.pointer - barrier_bytes_);
  return {.stamp = words, .has_given_up = words + 1, .flags = words + words_before_flags};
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

void Workspace::free_after_peers_close() {
  if (control_) control_->free_after_peers_close(std::move(memory_));
}

}  // namespace hyfft::engine
