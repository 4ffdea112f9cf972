#include "framework/engine/control_block.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "base/fail.hpp"
#include "base/poll.hpp"
#include "comm/bootstrap/deferred_free.hpp"
#include "comm/transport/transport.hpp"

namespace hyfft::engine {

using barrier::Stop;

/// What this rank must not free while other ranks may have it open. The pages hold the members, the parts and
/// the flags, in that order.
struct ControlBlock::Exported {
  SharedPages pages;
  std::span<Member> members;
  std::shared_ptr<void> memory{};

  [[nodiscard]] bool have_all_closed() const {
    return std::ranges::none_of(members, [](const Member& member) { return member.is_present.load(); });
  }
};

// The free is deferred from the start, so that the destructor allocates nothing.
ControlBlock::ControlBlock(SharedPages pages, const IpcGroups& ipc_groups, int rank, Counts counts)
    : members_(reinterpret_cast<Member*>(pages.data()), ipc_groups.ranks()),
      parts_(reinterpret_cast<PartMemory*>(std::to_address(members_.end())), counts.parts),
      flags_(reinterpret_cast<barrier::Word*>(std::to_address(parts_.end())), counts.flags),
      first_rank_(ipc_groups.first_rank()),
      rank_(rank),
      exported_(std::make_shared<Exported>(std::move(pages), members_)) {
  poll_deferred_frees_without_mpi();
  defer_free(FreeAfter::peers_close, [exported = exported_] {
    const bool is_control_block_gone = exported.use_count() == 1;
    return is_control_block_gone && exported->have_all_closed();
  });
  member(rank_).is_present = true;
}

// It waits briefly, since ranks usually destroy a plan together and the caller may need its memory at once.
ControlBlock::~ControlBlock() {
  stop(Stop::plan_destroyed);
  member(rank_).is_present = false;
  poll_for(std::chrono::milliseconds(100), [&] { return exported_->have_all_closed(); });
  exported_.reset();
  poll_deferred_frees_without_mpi();
}

std::span<std::byte> ControlBlock::bytes() const {
  return {exported_->pages.data(), members_.size_bytes() + parts_.size_bytes() + flags_.size_bytes()};
}

void ControlBlock::free_after_peers_close(std::shared_ptr<void> memory) {
  exported_->memory = std::move(memory);
}

void ControlBlock::stop(Stop why, const Cause& cause) const {
  if (has_stopped(rank_)) return;
  member(rank_).cause = cause;
  barrier::store(&member(rank_).status, barrier::status_of(why, rank_));
}

// A rank that gave up waiting for another is not at fault if that one had itself given up before.
void ControlBlock::fail_for_stop(int rank) const {
  const auto status_of = [&](int of) { return barrier::load(&member(of).status); };
  for (std::size_t hops = 0;
       hops < members_.size() && barrier::stop_in(status_of(rank)) == Stop::peer_stopped; ++hops)
    rank = barrier::rank_in(status_of(rank));
  const int awaited = barrier::rank_in(status_of(rank));
  std::string text = "this plan was destroyed there before the call; every rank must make the same calls";
  switch (barrier::stop_in(status_of(rank))) {
    case Stop::error: throw PeerError(member(rank).cause.text());
    case Stop::timeout: text = describe_timeout(member(rank).timeout, {awaited}); break;
    case Stop::mismatched_call: text = describe_mismatched_call(awaited); break;
    default: break;
  }
  throw PeerError(fmt::format("rank {}: {}", rank, text));
}

void ControlBlock::require_all_running() const {
  if (has_stopped(rank_)) fail_for_stop(rank_);
  for (int rank = first_rank_; rank < first_rank_ + std::ssize(members_); ++rank) {
    if (has_stopped(rank)) fail_for_stop(rank);
  }
}

void ControlBlock::require_no_barrier_failed() const {
  if (has_stopped(rank_)) fail_for_stop(rank_);
  for (int rank = first_rank_; rank < first_rank_ + std::ssize(members_); ++rank) {
    if (barrier::stop_in(barrier::load(&member(rank).status)) > Stop::error) fail_for_stop(rank);
  }
}

std::unique_ptr<ControlBlock> open_control_block(const Communicator& communicator,
                                                 const IpcGroups& ipc_groups, ControlBlock::Counts counts) {
  if (ipc_groups.count() == communicator.size()) return nullptr;
  const int rank = communicator.rank();
  const bool is_first = rank == ipc_groups.first_rank();
  const std::size_t bytes = ipc_groups.ranks() * sizeof(ControlBlock::Member) +
                            counts.parts * sizeof(ControlBlock::PartMemory) +
                            counts.flags * sizeof(barrier::Word);
  std::optional<SharedPages> pages;
  IpcHandle ipc_handle;
  if (is_first && ipc_groups.ranks() > 1) pages.emplace(static_cast<Index>(bytes), ipc_handle);
  ipc_handle = communicator.gather_values(ipc_handle)[ipc_groups.first_rank()];
  if (!is_first) pages.emplace(SharedPages::open(ipc_handle));
  return pages ? std::make_unique<ControlBlock>(std::move(*pages), ipc_groups, rank, counts) : nullptr;
}

}  // namespace hyfft::engine
