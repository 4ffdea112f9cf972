// Applies HYFFT_TIMEOUT to the program's own calls of MPI. The library applies it to its own calls.
#pragma once

#include <exception>
#include <functional>

namespace app {

/// Every call of MPI that waits for other ranks goes through this. It ends the process if `wait` outlasts
/// HYFFT_TIMEOUT by `margin_seconds`. The margin lets a rank that waits in the library report first, since
/// that one can name the late rank.
void with_timeout(const std::function<void()>& wait, double margin_seconds = 3);

/// Whether the library threw this because HYFFT_TIMEOUT ran out.
bool is_timeout(const std::exception& error);

/// While one exists, each `with_timeout` of this process starts by calling `report`, which must not itself
/// call `with_timeout`.
class ProgressReporter {
 public:
  explicit ProgressReporter(std::function<void()> report);
  ProgressReporter(const ProgressReporter&) = delete;
  ProgressReporter& operator=(const ProgressReporter&) = delete;
  ~ProgressReporter();
};

}  // namespace app
