#include "framework/tuning/coordinate_descent.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace hyfft::tuning {
namespace {

constexpr double clear_gain = 0.985;  // less may be noise
constexpr double clear_loss = 1.1;

class CoordinateDescent {
 public:
  CoordinateDescent(const std::function<double(const Choice&)>& time, const std::function<bool()>& has_time)
      : time_(time), has_time_(has_time) {
    best_.seconds = best_.estimate_seconds = seconds_[{}] = time({});
  }

  [[nodiscard]] const TuningResult& best() const { return best_; }

  void settle(const TuningParameter& parameter) {
    Choice others = best_.choice;
    for (const Choice& alternative : parameter.alternatives) {
      for (const auto& entry : alternative) others.erase(entry.first);
    }
    const auto try_alternative = [&](Choice alternative) {
      alternative.insert(others.begin(), others.end());
      return try_choice(alternative);
    };
    if (!parameter.start) {
      try_alternative({});
      for (const Choice& alternative : parameter.alternatives) try_alternative(alternative);
      return;
    }
    const auto start = static_cast<std::ptrdiff_t>(parameter.start(best_.choice));
    const auto walk = [&](std::ptrdiff_t place, int step) {
      while (place >= 0 && place < std::ssize(parameter.alternatives) &&
             try_alternative(parameter.alternatives[place]))
        place += step;
    };
    walk(start - 1, -1);
    walk(start, 1);
  }

 private:
  /// Returns whether its time is near the best so far.
  bool try_choice(const Choice& choice) {
    if (!seconds_.contains(choice)) {
      best_.is_complete = best_.is_complete && has_time_();
      if (!best_.is_complete) return false;
      seconds_[choice] = time_(choice);
    }
    const double seconds = seconds_[choice];
    if (seconds < clear_gain * best_.seconds) {
      best_.choice = choice;
      best_.seconds = seconds;
    }
    return seconds < clear_loss * best_.seconds;
  }

  const std::function<double(const Choice&)>& time_;
  const std::function<bool()>& has_time_;
  std::map<Choice, double> seconds_;
  TuningResult best_;
};

}  // namespace

std::string to_string(const Choice& choice) {
  std::string text;
  for (const auto& [name, value] : choice)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, value);
  return text.empty() ? "the estimate" : text;
}

TuningResult run_coordinate_descent(const std::vector<TuningParameter>& parameters,
                                    const std::function<double(const Choice&)>& time,
                                    const std::function<bool()>& has_time) {
  CoordinateDescent descent(time, has_time);
  for (double before = HUGE_VAL; descent.best().seconds < before;) {
    before = descent.best().seconds;
    for (const TuningParameter& parameter : parameters) descent.settle(parameter);
  }
  return descent.best();
}

}  // namespace hyfft::tuning
