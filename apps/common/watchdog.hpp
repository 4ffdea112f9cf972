// A limit on time that holds even when MPI or CUDA never returns.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

namespace app {

/// Keeps one thread for its whole lifetime, so that watching a short wait costs almost nothing.
class Watchdog {
 public:
  explicit Watchdog(std::string message);

  /// If `work` takes longer than `seconds`, this prints the message and ends the process. Time for which the
  /// process is suspended does not count.
  void watch(double seconds, const std::function<void()>& work);

 private:
  void count_down(const std::stop_token& stop);

  std::string message_;
  std::atomic<std::int64_t> ticks_left_ = 0;  // nothing is watched unless it is positive
  std::jthread thread_;
};

}  // namespace app
