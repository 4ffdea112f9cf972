// Keeps the state that a child of fork() inherits usable.
#pragma once

namespace hyfft {

/// While one lives, a fork() on another thread waits. So a child never inherits a lock that is held, or state
/// that is half changed, from code that has a guard. That code must not wait for another rank, nor for a
/// thread that has yet to make its own guard. Guards may nest.
class ForkGuard {
 public:
  ForkGuard() noexcept { begin(); }
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard() { end(); }

  /// For a stretch that is no scope.
  static void begin() noexcept;
  static void end() noexcept;
};

[[nodiscard]] bool is_forked_child();

}  // namespace hyfft
