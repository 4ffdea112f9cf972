#include "framework/tuning/tuner.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/record.hpp"
#include "framework/tuning/key.hpp"
#include "framework/tuning/parameters.hpp"
#include "framework/tuning/stopwatch.hpp"

namespace hyfft::tuning {
namespace {

using detail::PlanOutline;
using detail::PlanState;
using detail::Request;
using Clock = std::chrono::steady_clock;

std::string in_microseconds(double seconds) { return fmt::format("{:.1f} us", 1e6 * seconds); }

/// All of its functions are collective, and decide by what all ranks know. Only rank 0 touches the file.
class Tuner {
 public:
  Tuner(const Request& request, const PlanOutline& estimate)
      : request_(request),
        estimate_(estimate),
        communicator_(estimate.resources->communicator),
        settings_(estimate.settings),
        key_(make_key(request, estimate)),
        path_(communicator_.gather(settings_.cache_dir.empty() ? "" : path_of(settings_.cache_dir, key_))
                  .front()) {}

  std::unique_ptr<PlanState> make_plan() {
    if (const std::optional<Entry> saved = recall(); saved && (request_.is_dry || is_thorough(*saved))) {
      std::unique_ptr<PlanState> plan;
      const std::optional<std::string> failure = communicator_.attempt([&] {
        plan = build(saved->result, fmt::format("as read from '{}'", path_.string()));
        if (!request_.is_dry) allocate(*plan);  // there may be less room than when it was tuned
      });
      if (!failure) return plan;
      distrust(*failure);
    }
    std::unique_ptr<PlanState> estimated = compile(estimate_);
    if (request_.is_dry) return estimated;

    start_ = Clock::now();
    const TuningResult result = run_coordinate_descent(
        list_parameters(request_, *estimated), [&](const Choice& choice) { return time(choice); },
        [&] { return has_time(); });
    if (std::isinf(result.seconds)) {
      warn(fmt::format("a plan is estimated, since it could not be timed on arrays of its own: {}",
                       obstacle_));
      return estimated;
    }
    std::unique_ptr<PlanState> plan =
        build(result, fmt::format("from {} timings{}", timings_,
                                  result.is_complete ? "" : ", cut short by HYFFT_TUNE_SECONDS"));
    if (!communicator_.holds_everywhere(communicator_.rank() != 0 || save({result, settings_.tune_seconds})))
      plan->description += "  the tuning is not saved\n";
    return plan;
  }

 private:
  [[nodiscard]] bool is_thorough(const Entry& entry) const {
    return entry.result.is_complete || entry.limit_seconds >= settings_.tune_seconds;
  }

  std::optional<Entry> recall() {
    std::string text;
    std::error_code ignored;
    const bool is_there = communicator_.rank() == 0 && std::filesystem::exists(path_, ignored);
    if (communicator_.gather_values(is_there ? 1 : 0).front() == 0) return std::nullopt;
    const std::optional<std::string> failure = failure_of([&] {
      if (is_there) parse_entry(text = read_file(path_, Record::max_bytes), key_);
    });
    text = communicator_.gather(failure ? "" : text).front();
    if (!text.empty()) return parse_entry(text, key_);
    distrust(failure.value_or(""));
    return std::nullopt;
  }

  void distrust(const std::string& cause) {
    warn(
        fmt::format("cannot use the tuning file '{}': {}. It is left as it is, so every run will tune again "
                    "until you remove it",
                    path_.string(), cause));
    path_.clear();
  }

  // Not collective. Another job may have saved a tuning meanwhile, and a thorough one is not overwritten.
  [[nodiscard]] bool save(const Entry& entry) const {
    if (path_.empty()) return false;
    const std::optional<std::string> failure = failure_of([&] {
      std::filesystem::create_directories(path_.parent_path());
      if (!std::filesystem::exists(path_) ||
          !is_thorough(parse_entry(read_file(path_, Record::max_bytes), key_)))
        write_entry(path_, key_, entry);
    });
    if (failure) {
      warn(
          fmt::format("cannot save the tuning file '{}' ({}), so the next run will tune again; set "
                      "HYFFT_CACHE_DIR to another folder",
                      path_.string(), *failure));
    } else {
      tell(fmt::format("saved in '{}'", path_.string()));
    }
    return !failure;
  }

  [[nodiscard]] std::unique_ptr<PlanState> build(const TuningResult& result,
                                                 const std::string& origin) const {
    std::unique_ptr<PlanState> plan = compile(make_outline(with_alternatives(request_, result.choice)));
    plan->problem.computing_parts = request_.problem.computing_parts;
    plan->description +=
        fmt::format("  tuned {}: {}; {}, and {} as estimated\n", origin, to_string(result.choice),
                    in_microseconds(result.seconds), in_microseconds(result.estimate_seconds));
    return plan;
  }

  // A trial plan that cannot be made fails alike on all ranks, and is skipped. A failure while it runs is an
  // error.
  double time(const Choice& choice) {
    const Clock::time_point start = Clock::now();
    Request trial = with_alternatives(request_, choice);
    trial.signature.atoms.reset();  // no choice changes their kernels
    trial.options.trace = "";
    trial.options.timings = false;
    std::optional<Stopwatch> stopwatch;
    const std::optional<std::string> failure =
        communicator_.attempt([&] { stopwatch.emplace(compile(make_outline(trial))); });
    obstacle_ = failure.value_or("");
    const double seconds = failure ? HUGE_VAL : stopwatch.value().time(fastest_);
    tell(fmt::format("{}: {}", to_string(choice),
                     failure ? "passed over, because " + obstacle_ : in_microseconds(seconds)));
    timings_ += failure ? 0 : 1;
    fastest_ = std::min(fastest_, seconds);
    longest_trial_ = std::max(longest_trial_, Clock::now() - start);
    return seconds;
  }

  [[nodiscard]] bool has_time() const {
    const std::chrono::duration<double> after_next = Clock::now() + longest_trial_ - start_;
    return timings_ > 0 &&
           std::ranges::max(communicator_.gather_values(after_next.count())) <= settings_.tune_seconds;
  }

  void warn(const std::string& text) const {
    if (communicator_.rank() == 0 && settings_.log != Log::off) warn_once(text);
  }

  void tell(const std::string& text) const {
    if (communicator_.rank() != 0 || settings_.log != Log::info) return;
    inform(fmt::format("tuning, at {:.1f} s: {}\n",
                       std::chrono::duration<double>(Clock::now() - start_).count(), text));
  }

  const Request& request_;
  const PlanOutline& estimate_;
  const Communicator& communicator_;
  const Settings& settings_;
  Key key_;
  std::filesystem::path path_;  // empty: nothing is saved

  Clock::time_point start_;  // of the search
  Clock::duration longest_trial_{};
  int timings_ = 0;
  double fastest_ = HUGE_VAL;
  std::string obstacle_;  // why the last trial could not be made
};

}  // namespace

std::unique_ptr<PlanState> tune(const Request& request, const PlanOutline& estimate) {
  return Tuner(request, estimate).make_plan();
}

}  // namespace hyfft::tuning
