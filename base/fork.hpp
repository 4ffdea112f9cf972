// Keeps the state that a child of fork() inherits usable.
#pragma once

namespace hyfft {

/// While a guard exists, a fork() on another thread waits. So a child never inherits a held lock, or
/// half-changed state, from guarded code. Guarded code must not wait for another rank, nor for a thread that
/// has yet to construct its own guard. Guards may nest.
class ForkGuard {
 public:
  ForkGuard() noexcept { begin(); }
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard() { end(); }

  /// These guard a stretch of code that is not a C++ scope.
  static void begin() noexcept;
  static void end() noexcept;
};

[[nodiscard]] bool is_forked_child();

}  // namespace hyfft
