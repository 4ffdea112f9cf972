// A short wait, for something that should be about to happen.
#pragma once

#include <chrono>
#include <thread>

namespace hyfft {

/// Returns once `is_over` holds, or the time is up.
template <class Condition>
void poll_for(std::chrono::milliseconds patience, const Condition& is_over) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!is_over() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

}  // namespace hyfft
