#include "framework/engine/commons.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "comm/mpi_status.hpp"
#include "kernels/fork.hpp"

namespace hyfft::engine {

struct alignas(Commons::Slot) Commons::Member {
  std::atomic<std::uint64_t> begun;
  std::atomic<std::uint64_t> ended;
  std::atomic<int> schedule;
  std::atomic<bool> is_present;
};

/// What a rank leaves behind. The pages start with the members, and the slots follow.
struct Commons::Estate {
  SharedPages pages;
  std::span<Member> members;
  std::vector<std::unique_ptr<Owned>> things{};
  std::shared_ptr<void> memory{};

  [[nodiscard]] bool is_settled() const {
    return std::ranges::none_of(members, [](const Member& member) { return member.is_present.load(); });
  }

  /// Takes over `newest`, frees those that are settled, and keeps the rest for a later look.
  static void review(std::list<Estate>& newest) {
    static std::mutex mutex;
    static auto& estates = *new std::list<Estate>;  // at exit, CUDA may be gone
    const std::scoped_lock lock(mutex);
    estates.splice(estates.end(), newest);
    estates.remove_if(std::mem_fn(&Estate::is_settled));
  }
};

Commons::Commons(SharedPages pages, const Households& households, int rank, std::size_t slots)
    : members_(reinterpret_cast<Member*>(pages.data()), households.ranks()),
      first_rank_(households.first_rank()),
      me_(rank - first_rank_),
      next_slot_(reinterpret_cast<Slot*>(members_.data() + members_.size())) {
  settle_estates();
  estate_.emplace_back(std::move(pages), members_).things.reserve(slots);
  members_[me_].is_present = true;
}

void Commons::settle_estates() {
  if (is_mpi_inherited()) return;  // they are the parent's
  const ForkGuard guard;
  std::list<Estate> none;
  Estate::review(none);
}

// Ranks most often destroy a plan together, and the caller may need its memory at once.
Commons::~Commons() {
  constexpr std::chrono::milliseconds patience{100};
  members_[me_].is_present = false;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!estate_.front().is_settled() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::yield();
  Estate::review(estate_);
}

std::span<Commons::Slot> Commons::take(std::size_t count) {
  return {std::exchange(next_slot_, next_slot_ + count), count};
}

void Commons::bequeath(std::unique_ptr<Owned> thing) {
  if (thing) estate_.front().things.push_back(std::move(thing));
}

void Commons::bequeath_memory(std::shared_ptr<void> memory) { estate_.front().memory = std::move(memory); }

void Commons::begin(std::uint64_t call, int schedule) {
  members_[me_].schedule = schedule;
  members_[me_].begun = call;
}

void Commons::end(std::uint64_t call) { members_[me_].ended = call; }

bool Commons::have_all_ended(std::uint64_t call) const {
  return std::ranges::all_of(members_, [&](const Member& member) { return member.ended >= call; });
}

std::set<int> Commons::find_late(std::uint64_t call) const {
  std::set<int> late;
  for (const auto stage : {&Member::begun, &Member::ended}) {
    for (int member = 0; member < std::ssize(members_); ++member) {
      if (member != me_ && members_[member].*stage < call) late.insert(first_rank_ + member);
    }
    if (!late.empty()) break;
  }
  return late;
}

// A rank changes its schedule only after it has ended the call, so that is read last.
std::optional<int> Commons::find_stray(std::uint64_t call) const {
  const auto stray = std::ranges::find_if(members_, [&](const Member& member) {
    return member.begun == call && member.schedule != members_[me_].schedule && member.ended < call;
  });
  if (stray == members_.end()) return std::nullopt;
  return first_rank_ + static_cast<int>(stray - members_.begin());
}

std::unique_ptr<Commons> open_commons(const Communicator& communicator, const Households& households,
                                      std::size_t slots) {
  if (households.count() == communicator.size()) return nullptr;
  const int rank = communicator.rank();
  const bool is_first = rank == households.first_rank();
  std::optional<SharedPages> pages;
  Ticket ticket;
  if (is_first && households.ranks() > 1)
    pages.emplace(static_cast<Index>((households.ranks() + slots) * sizeof(Commons::Slot)), ticket);
  ticket = communicator.gather_values(ticket)[households.first_rank()];
  if (!is_first) pages.emplace(SharedPages::open(ticket));
  return pages ? std::make_unique<Commons>(std::move(*pages), households, rank, slots) : nullptr;
}

}  // namespace hyfft::engine
