#include "base/temporary_name.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <random>

namespace hyfft {

/// A signal handler may read the list at any time, so it has no lock, and its entries are reused but never
/// freed.
struct TemporaryName::ListNode {
  std::atomic<bool> is_taken = true;
  std::atomic<pid_t> owner = 0;  ///< set while `path` is valid; a forked child leaves the file alone
  std::array<char, PATH_MAX> path{};
  ListNode* next = nullptr;
};

namespace {

std::atomic<TemporaryName::ListNode*> temporary_names = nullptr;

TemporaryName::ListNode* take_name_entry() {
  for (TemporaryName::ListNode* entry = temporary_names; entry != nullptr; entry = entry->next) {
    if (!entry->is_taken.exchange(true)) return entry;
  }
  auto* entry = new TemporaryName::ListNode;
  while (!temporary_names.compare_exchange_weak(entry->next, entry)) {
  }
  return entry;
}

bool has_temporary_names() {
  for (const TemporaryName::ListNode* entry = temporary_names; entry != nullptr; entry = entry->next) {
    if (entry->owner == getpid()) return true;
  }
  return false;
}

void remove_temporary_files() {
  for (const TemporaryName::ListNode* entry = temporary_names; entry != nullptr; entry = entry->next) {
    if (entry->owner == getpid()) unlink(entry->path.data());
  }
}

void remove_temporary_files_and_raise(int number) {
  remove_temporary_files();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

/// Installs `to` for each signal that ends a process by default, and whose handler is now `from`.
void replace_fatal_signal_handlers(void (*from)(int), void (*to)(int)) {
  constexpr std::array harmless{SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action{};
    if (std::ranges::count(harmless, number) > 0) continue;
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != from) continue;
    action.sa_handler = to;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

TemporaryName::TemporaryName(const std::filesystem::path& folder)
    : path_(folder / fmt::format("hyfft-{:08x}.draft", std::random_device()())), entry_(take_name_entry()) {
  [[maybe_unused]] static const std::array registrations{std::atexit(remove_temporary_files),
                                                         std::at_quick_exit(remove_temporary_files)};
  if (path_.native().size() < PATH_MAX)  // or else no file can have that name
    entry_->path.at(path_.native().copy(entry_->path.data(), PATH_MAX)) = 0;
  entry_->owner = getpid();
  replace_fatal_signal_handlers(SIG_DFL, remove_temporary_files_and_raise);
}

TemporaryName::~TemporaryName() {
  unlink(path_.c_str());
  entry_->owner = 0;
  entry_->is_taken = false;
  if (!has_temporary_names()) replace_fatal_signal_handlers(remove_temporary_files_and_raise, SIG_DFL);
}

}  // namespace hyfft
