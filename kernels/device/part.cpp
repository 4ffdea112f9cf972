#include "kernels/device/part.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/host_memory.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

thread_local const Part* current_part = nullptr;

void require_reachable(const Address& address, const Kernel& kernel) {
  const Part& part = kernel.owner();
  if (address.owner == &part) return;
  if (address.owner == nullptr) {
    if (kernel.uses_copy_engine()) return;
    fail("internal error: a kernel of part {} was given memory that belongs to no part", part.number());
  }
  if (address.is_comm_buffer && (kernel.uses_copy_engine() || part.is_connected(*address.owner))) return;
  fail("internal error: a kernel of part {} was given memory of part {} that it cannot reach", part.number(),
       address.owner->number());
}

void require_launchable(const Kernel& kernel, const Operands& operands) {
  kernel.require_current("a kernel");
  for (const Address& address : operands.loads) require_reachable(address, kernel);
  for (const Address& address : operands.stores) require_reachable(address, kernel);
  if (kernel.scratch_bytes() > 0) require_reachable(operands.scratch, kernel);
  if (operands.cell.pointer != nullptr) require_reachable(operands.cell, kernel);
  if (operands.sums.pointer != nullptr) require_reachable(operands.sums, kernel);
}

[[noreturn]] void fail_for_memory(const Part& part, Index bytes, Index free, Memory memory) {
  const bool is_host = memory == Memory::pinned || part.device().kind == Device::Kind::host;
  if (is_host) require_address_space(bytes);
  const std::string place = is_host ? "the host" : name_of(part.device());
  if (bytes > free) {
    fail("out of memory on {}: {} bytes are needed and {} are free; use more devices or a smaller grid",
         place, bytes, free);
  }
  fail("out of memory on {}: {} refused {} bytes in one piece, since {}; use more devices or a smaller grid",
       place, is_host ? "the system" : "CUDA", bytes,
       is_host ? "it limits what a process may commit or pin"
               : "it rounds up to whole pages, and cannot hand out all of the memory that it calls free");
}

void run_and_wait(std::unique_ptr<Queue> (Part::*make_queue)() const, Kernel& kernel, Operands operands) {
  const Part& part = kernel.owner();
  std::unique_ptr<Allocation> scratch;
  if (kernel.scratch_bytes() > 0) {
    scratch = part.allocate(kernel.scratch_bytes(), Memory::device);
    operands.scratch = scratch->address();
  }
  // A host part's queues are empty between calls, and a forked child may have inherited their lock.
  if (part.device().kind == Device::Kind::host) {
    require_launchable(kernel, operands);
    kernel.run(nullptr, operands);
    return;
  }
  const std::unique_ptr<Queue> queue = (part.*make_queue)();
  queue->launch(kernel, operands);
  queue->synchronize();
}

}  // namespace

Owned::Owned() : owner_(current_part) {
  if (owner_ == nullptr) fail("internal error: a device's object was made with no part current");
}

void Owned::require_current(const char* what) const {
  if (owner_ == current_part) return;
  fail("internal error: {} of part {} was used under {}", what, owner_->number(),
       current_part == nullptr ? "no part" : fmt::format("part {}", current_part->number()));
}

void Queue::launch(Kernel& kernel, const Operands& operands) {
  require_current("a queue");
  require_launchable(kernel, operands);
  do_launch(kernel, operands);
}

void Queue::record(Event& event) {
  require_current("a queue");
  event.require_current("an event");
  do_record(event);
}

void Queue::wait(const Event& event) {
  require_current("a queue");
  do_wait(event);
}

void Queue::synchronize() {
  require_current("a queue");
  do_synchronize();
}

Part::Scope::Scope(const Part& part) : part_(part), outer_part_(current_part) {
  if (part.device().kind == Device::Kind::cuda) require_uninherited_cuda();
  outer_context_ = part.enter();
  current_part = &part;
}

Part::Scope::~Scope() {
  current_part = outer_part_;
  part_.leave(outer_context_);
}

bool Part::connect(const Part& peer) {
  const Scope scope(*this);
  if (!enable_access(peer)) return false;
  peers_.push_back(&peer);
  return true;
}

bool Part::is_connected(const Part& peer) const { return std::ranges::find(peers_, &peer) != peers_.end(); }

std::unique_ptr<Allocation> Part::allocate(Index bytes, Memory memory, IpcHandle* ipc_handle) const {
  // Asking first matters on the host, where an allocation that is too large succeeds and kills later.
  require_room(bytes, memory);
  std::unique_ptr<Allocation> allocation = try_allocate(bytes, memory, ipc_handle);
  if (!allocation) fail_for_memory(*this, bytes, free_bytes(memory), memory);
  return allocation;
}

void Part::require_room(Index bytes, Memory memory) const {
  if (const Index free = free_bytes(memory); bytes > free) fail_for_memory(*this, bytes, free, memory);
}

void Part::require_capacity(Index bytes) const {
  const Scope scope(*this);
  if (bytes > capacity_bytes()) fail_for_memory(*this, bytes, free_bytes(Memory::device), Memory::device);
}

std::shared_ptr<const std::byte> Kernel::upload(const void* table, std::size_t bytes) const {
  const auto count = static_cast<Index>(bytes);
  const std::shared_ptr<Allocation> copy = owner().allocate(count + 1, Memory::device);
  run_privately(*owner().make_transfer(count),
                {{{static_cast<std::byte*>(const_cast<void*>(table))}}, {copy->address()}});
  return {copy, copy->address().pointer};
}

void run_once(Kernel& kernel, Operands operands) {
  run_and_wait(&Part::make_callers_queue, kernel, std::move(operands));
}

void run_privately(Kernel& kernel, Operands operands) {
  run_and_wait(&Part::make_queue, kernel, std::move(operands));
}

}  // namespace hyfft
