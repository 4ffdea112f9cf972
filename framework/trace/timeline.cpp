#include "framework/trace/timeline.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "base/fork.hpp"
#include "base/log.hpp"

namespace hyfft::engine {

Timeline& Timeline::open(const std::string& path) {
  const ForkGuard guard;
  // Never destroyed, so that a plan in a static object can still save.
  static auto& timelines = *new std::map<std::string, Timeline>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Timeline& timeline = timelines.try_emplace(path, path).first->second;
  try {
    const DraftFile probe(path);
  } catch (const Error& error) {
    fail("cannot write the trace '{}': {}; change HYFFT_TRACE", path, error.what());
  }
  return timeline;
}

void Timeline::add(const std::vector<std::vector<Span>>& by_rank) {
  const ForkGuard guard;
  const std::scoped_lock lock(mutex_);
  std::size_t total = spans_.size();
  for (const std::vector<Span>& spans : by_rank) total += spans.size();
  if (total > max_spans) {
    warn_once(
        fmt::format("the trace '{}' holds at most {} steps; later calls are left out", path_, max_spans));
    return;
  }
  for (int rank = 0; rank < std::ssize(by_rank); ++rank) {
    for (const Span& span : by_rank[rank]) spans_.emplace_back(rank, span);
  }
  is_saved_ = spans_.empty();
}

void Timeline::save() noexcept {
  const ForkGuard guard;
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_saved_, true)) return;
  try {
    write_file(path_, to_json());
  } catch (const std::exception& error) {
    warn_once(fmt::format("cannot write the trace '{}': {}", path_, error.what()));
  }
}

// In the trace format, each rank is a process and each stream a thread. Messages overlap, so they are
// asynchronous events of their rank.
std::string Timeline::to_json() const {
  using nlohmann::json;
  std::string text;
  const auto put = [&](const json& event) { text += (text.empty() ? "" : ",\n") + event.dump(); };

  const double origin =
      std::ranges::min(spans_, {}, [](const auto& entry) { return entry.second.begin; }).second.begin;
  const auto microseconds = [&](double time) { return (time - origin) * 1e6; };
  std::set<int> named_processes;
  std::map<std::array<int, 3>, std::size_t> threads;
  int messages = 0;
  for (const auto& [rank, span] : spans_) {
    const int process = rank + 1;  // Perfetto takes 0 for the idle process
    if (named_processes.insert(process).second) {
      put({{"ph", "M"},
           {"name", "process_name"},
           {"pid", process},
           {"args", {{"name", fmt::format("rank {}", rank)}}}});
    }
    json event{
        {"name", span.name.data()},
        {"pid", process},
        {"ts", microseconds(span.begin)},
        {"args", {{"stage", span.stage}, {"chunk", span.chunk}, {"part", span.part}, {"bytes", span.bytes}}}};
    if (span.peer >= 0) {
      event["args"]["peer"] = span.peer;
      event.update({{"ph", "b"}, {"cat", "message"}, {"id2", {{"local", ++messages}}}, {"tid", process}});
      put(event);
      event.update({{"ph", "e"}, {"ts", microseconds(span.end)}});
      put(event);
      continue;
    }
    constexpr std::size_t first_thread = 1'000'000;  // clear of the processes' numbers
    const auto [thread, is_new] =
        threads.try_emplace({rank, span.part, span.stream}, first_thread + threads.size());
    if (is_new) {
      const std::string name =
          fmt::format("part {} ({}), stream {}", span.part, name_of(span.device), span.stream);
      put({{"ph", "M"},
           {"name", "thread_name"},
           {"pid", process},
           {"tid", thread->second},
           {"args", {{"name", name}}}});
    }
    event.update(
        {{"ph", "X"}, {"cat", "kernel"}, {"tid", thread->second}, {"dur", (span.end - span.begin) * 1e6}});
    put(event);
  }
  return "{\"traceEvents\": [\n" + text + "\n]}\n";
}

}  // namespace hyfft::engine
