#include "framework/engine/control_block.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "comm/bootstrap/deferred_free.hpp"

namespace hyfft::engine {

struct alignas(ControlBlock::Slot) ControlBlock::Member {
  std::atomic<std::uint64_t> begun;
  std::atomic<std::uint64_t> ended;
  std::atomic<int> schedule;
  std::atomic<bool> is_present;
};

/// What this rank must not free while other ranks may have it open. The pages hold the members, and then the
/// slots.
struct ControlBlock::Exported {
  SharedPages pages;
  std::span<Member> members;
  std::vector<std::unique_ptr<Owned>> events{};
  std::shared_ptr<void> memory{};

  [[nodiscard]] bool have_all_closed() const {
    return std::ranges::none_of(members, [](const Member& member) { return member.is_present.load(); });
  }
};

// The free is deferred from the start, so that the destructor allocates nothing.
ControlBlock::ControlBlock(SharedPages pages, const IpcGroups& ipc_groups, int rank, std::size_t slots)
    : members_(reinterpret_cast<Member*>(pages.data()), ipc_groups.ranks()),
      first_rank_(ipc_groups.first_rank()),
      me_(rank - first_rank_),
      next_slot_(reinterpret_cast<Slot*>(members_.data() + members_.size())),
      exported_(std::make_shared<Exported>(std::move(pages), members_)) {
  poll_deferred_frees_without_mpi();
  exported_->events.reserve(slots);
  defer_free(FreeAfter::peers_close, [exported = exported_] {
    const bool is_control_block_gone = exported.use_count() == 1;
    return is_control_block_gone && exported->have_all_closed();
  });
  members_[me_].is_present = true;
}

// It waits briefly, since ranks usually destroy a plan together and the caller may need its memory at once.
ControlBlock::~ControlBlock() {
  constexpr std::chrono::milliseconds patience{100};
  members_[me_].is_present = false;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!exported_->have_all_closed() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::yield();
  exported_.reset();
  poll_deferred_frees_without_mpi();
}

std::span<ControlBlock::Slot> ControlBlock::take(std::size_t count) {
  return {std::exchange(next_slot_, next_slot_ + count), count};
}

void ControlBlock::free_after_peers_close(std::unique_ptr<Owned> event) {
  if (event) exported_->events.push_back(std::move(event));
}

void ControlBlock::free_memory_after_peers_close(std::shared_ptr<void> memory) {
  exported_->memory = std::move(memory);
}

void ControlBlock::begin(std::uint64_t call, int schedule) {
  members_[me_].schedule = schedule;
  members_[me_].begun = call;
}

void ControlBlock::end(std::uint64_t call) { members_[me_].ended = call; }

bool ControlBlock::have_all_ended(std::uint64_t call) const {
  return std::ranges::all_of(members_, [&](const Member& member) { return member.ended >= call; });
}

std::set<int> ControlBlock::find_late(std::uint64_t call) const {
  std::set<int> late;
  for (const auto stage : {&Member::begun, &Member::ended}) {
    for (int member = 0; member < std::ssize(members_); ++member) {
      if (member != me_ && members_[member].*stage < call) late.insert(first_rank_ + member);
    }
    if (!late.empty()) break;
  }
  return late;
}

// A rank changes `schedule` only after it has ended the call. So `ended` is read last: if it is still lower,
// the schedule that was read is this call's.
std::optional<int> ControlBlock::find_mismatched_rank(std::uint64_t call) const {
  const auto mismatched_rank = std::ranges::find_if(members_, [&](const Member& member) {
    return member.begun == call && member.schedule != members_[me_].schedule && member.ended < call;
  });
  if (mismatched_rank == members_.end()) return std::nullopt;
  return first_rank_ + static_cast<int>(mismatched_rank - members_.begin());
}

std::unique_ptr<ControlBlock> open_control_block(const Communicator& communicator,
                                                 const IpcGroups& ipc_groups, std::size_t slots) {
  if (ipc_groups.count() == communicator.size()) return nullptr;
  const int rank = communicator.rank();
  const bool is_first = rank == ipc_groups.first_rank();
  std::optional<SharedPages> pages;
  IpcHandle ipc_handle;
  if (is_first && ipc_groups.ranks() > 1)
    pages.emplace(static_cast<Index>((ipc_groups.ranks() + slots) * sizeof(ControlBlock::Slot)), ipc_handle);
  ipc_handle = communicator.gather_values(ipc_handle)[ipc_groups.first_rank()];
  if (!is_first) pages.emplace(SharedPages::open(ipc_handle));
  return pages ? std::make_unique<ControlBlock>(std::move(*pages), ipc_groups, rank, slots) : nullptr;
}

}  // namespace hyfft::engine
