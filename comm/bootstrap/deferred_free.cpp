#include "comm/bootstrap/deferred_free.hpp"

#include <algorithm>
#include <chrono>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "base/fork.hpp"
#include "comm/bootstrap/mpi_status.hpp"

namespace hyfft {
namespace {

struct DeferredFree {
  FreeAfter condition;
  std::function<bool()> try_free;
  bool is_awaited;  // by `await_deferred_frees`
};

bool waits_for_messages(FreeAfter condition) {
  return condition == FreeAfter::close_messages || condition == FreeAfter::requests;
}

std::recursive_mutex deferred_frees_mutex;  // freeing one entry may add another

// Never destroyed: a static object's destructor may still add to it, and at exit CUDA may be gone.
std::list<DeferredFree>& deferred_frees() {
  static auto& list = *new std::list<DeferredFree>;
  return list;
}

/// Returns whether an entry that is awaited is left.
bool try_deferred_frees(bool may_call_mpi) noexcept try {
  if (is_mpi_inherited()) return false;  // the entries are the parent process's
  const ForkGuard guard;
  const std::scoped_lock lock(deferred_frees_mutex);
  std::list<DeferredFree>& list = deferred_frees();
  std::list<DeferredFree> tried;
  int mpi_tests_left = 8;  // entries that wait for a dead rank stay for ever, and must not slow planning
  for (auto next = list.begin(); next != list.end();) {
    const auto entry = next++;
    if (!may_call_mpi && entry->condition != FreeAfter::peers_close) continue;
    if (!waits_for_messages(entry->condition) || mpi_tests_left-- > 0) tried.splice(tried.end(), list, entry);
  }
  tried.remove_if([](DeferredFree& entry) {
    try {
      return entry.try_free();
    } catch (const std::exception&) {  // a later poll may succeed
      entry.is_awaited = false;
      return false;
    }
  });
  list.splice(list.end(), tried);
  return std::ranges::any_of(list, &DeferredFree::is_awaited);
} catch (const std::exception&) {
  return false;
}

}  // namespace

void defer_free(FreeAfter condition, std::function<bool()> try_free) {
  const ForkGuard guard;
  const std::scoped_lock lock(deferred_frees_mutex);
  std::list<DeferredFree>& list = deferred_frees();
  const bool is_awaited = waits_for_messages(condition);
  list.insert(is_awaited ? list.begin() : list.end(), {condition, std::move(try_free), is_awaited});
  if (condition != FreeAfter::close_messages) return;
  // The other ranks receive a failed plan's messages only when they close its communicator, which is about
  // now.
  for (DeferredFree& entry : list) entry.is_awaited |= entry.condition == FreeAfter::requests;
}

void poll_deferred_frees() noexcept { try_deferred_frees(true); }

void poll_deferred_frees_without_mpi() noexcept { try_deferred_frees(false); }

void await_deferred_frees() {
  constexpr std::chrono::milliseconds patience{100};
  for (const auto deadline = std::chrono::steady_clock::now() + patience;
       std::chrono::steady_clock::now() < deadline; std::this_thread::yield()) {
    if (!try_deferred_frees(true)) return;
  }
  const ForkGuard guard;
  const std::scoped_lock lock(deferred_frees_mutex);
  for (DeferredFree& entry : deferred_frees()) entry.is_awaited = false;
}

}  // namespace hyfft
