#include "comm/transport/nccl_watchdog.hpp"

#include <chrono>
#include <utility>

namespace hyfft {

using barrier::Stop;

NcclStatus::NcclStatus() {
  for (int kind = 0; kind <= refused; ++kind) kinds[kind] = {kind, -kind};
}

struct NcclWatchdog::State {
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{20};

  struct Progress {
    barrier::Word stamp = 0;
    Clock::time_point since{};
  };

  State(std::vector<Watched> watched, double seconds)
      : parts(std::move(watched)), progress(parts.size()), timeout(seconds) {}

  [[nodiscard]] bool has_finding() const { return finding.stop != Stop::none; }

  void look() {
    for (std::size_t part = 0; part < parts.size() && !has_finding(); ++part) note(look_at(part));
  }

  void note(Finding found) {
    if (has_finding() || found.stop == Stop::none) return;
    finding = found;
    for (const Watched& part : parts) barrier::store(&part.status->has_given_up, 1);
    wake.notify_one();
  }

  [[nodiscard]] Finding look_at(std::size_t part) {
    const NcclStatus& status = *parts[part].status;
    for (int kind = 0; kind < NcclStatus::refused; ++kind) {
      const int greatest = __atomic_load_n(status.kinds[kind].data(), __ATOMIC_RELAXED);
      const int least = -__atomic_load_n(&status.kinds[kind][1], __ATOMIC_RELAXED);
      if (greatest == NcclStatus::refused) return {Stop::peer_stopped};
      if (greatest != least) return {Stop::mismatched_call};
    }

    Nccl::Status error = 0;
    if (const Nccl::Status asking = Nccl::get().get_async_error(parts[part].handle, &error)) error = asking;
    if (error != 0) return {Stop::error, error};

    const barrier::Word stamp = barrier::load(&status.stamp);
    if (stamp != progress[part].stamp) progress[part] = {stamp, Clock::now()};
    const bool is_in_nccl = barrier::call_of(stamp) % 2 == 1;
    return {timeout.count() > 0 && is_in_nccl && Clock::now() - progress[part].since >= timeout
                ? Stop::timeout
                : Stop::none};
  }

  void watch() {
    {
      std::unique_lock lock(mutex);
      while (!wake.wait_for(lock, interval, [&] { return is_stopping || has_finding(); })) look();
      if (!has_finding()) return;
    }
    // The other ranks must get what NCCL's threads have yet to send.
    std::this_thread::sleep_for(interval);
    // A launch that holds the lock for long is stuck behind the kernels that only the abort can end.
    const std::unique_lock lock(in_use, std::chrono::seconds(1));
    for (const Watched& part : parts) Nccl::get().abort(part.handle);
  }

  std::vector<Watched> parts;
  std::vector<Progress> progress;  // by part
  std::chrono::duration<double> timeout;
  std::timed_mutex in_use;

  std::mutex mutex;  // guards `progress` and what follows
  std::condition_variable wake;
  Finding finding;
  bool is_stopping = false;
};

NcclWatchdog::NcclWatchdog(std::vector<Watched> parts, double timeout)
    : state_(std::make_shared<State>(std::move(parts), timeout)),
      thread_([state = state_] { state->watch(); }) {}

NcclWatchdog::Finding NcclWatchdog::look() const {
  const std::scoped_lock lock(state_->mutex);
  state_->look();
  return state_->finding;
}

void NcclWatchdog::abort() const {
  const std::scoped_lock lock(state_->mutex);
  state_->note({Stop::error});
}

std::unique_lock<std::timed_mutex> NcclWatchdog::lock() const { return std::unique_lock(state_->in_use); }

bool NcclWatchdog::stop(bool waits_for_abort) {
  std::unique_lock lock(state_->mutex);
  state_->is_stopping = true;
  const bool aborts = state_->has_finding();
  lock.unlock();
  state_->wake.notify_one();
  if (thread_.joinable()) aborts && !waits_for_abort ? thread_.detach() : thread_.join();
  return aborts;
}

}  // namespace hyfft
