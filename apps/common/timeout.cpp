#include "apps/common/timeout.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <string_view>
#include <utility>

#include "apps/common/watchdog.hpp"

namespace app {
namespace {

std::function<void()> report_progress;

/// Returns 0 if there is no valid timeout. It is needed before a context exists; an invalid value is refused
/// later, when one is made.
double read_timeout() {
  constexpr double longest = 1e9;
  const char* text = std::getenv("HYFFT_TIMEOUT");
  const double seconds = text == nullptr ? 0 : std::strtod(text, nullptr);
  return seconds > 0 && seconds <= longest ? seconds : 0;
}

}  // namespace

void with_timeout(const std::function<void()>& wait, double margin_seconds) {
  const auto report_and_wait = [&] {
    if (report_progress) report_progress();
    wait();
  };
  static const double seconds = read_timeout();
  if (seconds == 0) {
    report_and_wait();
    return;
  }
  static Watchdog watchdog(
      fmt::format("hyfft: error: waited over {} s for the other ranks; check that all of them still run, or "
                  "raise HYFFT_TIMEOUT\n",
                  seconds));
  watchdog.watch(seconds + margin_seconds, report_and_wait);
}

bool is_timeout(const std::exception& error) {
  return std::string_view(error.what()).find("raise HYFFT_TIMEOUT") != std::string_view::npos;
}

ProgressReporter::ProgressReporter(std::function<void()> report) { report_progress = std::move(report); }

ProgressReporter::~ProgressReporter() { report_progress = nullptr; }

}  // namespace app
