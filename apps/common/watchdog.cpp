#include "apps/common/watchdog.hpp"

#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace app {
namespace {

constexpr std::chrono::duration<double> watchdog_tick{0.1};

}  // namespace

Watchdog::Watchdog(std::string message)
    : message_(std::move(message)), thread_([this](const std::stop_token& stop) { count_down(stop); }) {}

void Watchdog::watch(double seconds, const std::function<void()>& work) {
  ticks_left_ = std::llround(std::ceil(seconds / watchdog_tick.count())) + 1;  // the first may come at once
  try {
    work();
  } catch (...) {
    ticks_left_ = 0;
    throw;
  }
  ticks_left_ = 0;
}

void Watchdog::count_down(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  while (!sleeper.wait_for(lock, stop, watchdog_tick, [&] { return stop.stop_requested(); })) {
    if (--ticks_left_ != 0) continue;
    std::fputs(message_.c_str(), stderr);
    std::quick_exit(EXIT_FAILURE);
  }
}

}  // namespace app
