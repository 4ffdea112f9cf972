#include "framework/planner/barriers.hpp"

#include <map>
#include <utility>

namespace hyfft::planner {

std::vector<StepBarriers> find_barriers(const Schedule& schedule, int own_parts) {
  const std::vector<Step>& steps = schedule.steps;
  const auto is_own = [&](int index) { return steps[index].part < own_parts; };
  const auto stream_of = [&](int index) { return std::pair(steps[index].part, steps[index].stream); };

  std::vector<StepBarriers> barriers(steps.size());
  for (int index = 0; index < std::ssize(steps); ++index) {
    for (const int wait : steps[index].waits) {
      if (is_own(index) && !is_own(wait)) barriers[index].awaited.push_back(wait);
      if (!is_own(index) && is_own(wait)) barriers[wait].signals = true;
    }
  }

  std::map<std::pair<int, int>, int> last_signals;  // by stream
  std::optional<int> previous;
  for (int index = 0; index < std::ssize(steps); ++index) {
    if (!is_own(index) || steps[index].is_message()) continue;
    StepBarriers& step = barriers[index];
    if (!step.awaited.empty()) {
      for (const auto& [stream, signal] : last_signals) {
        if (stream != stream_of(index)) step.follows.push_back(signal);
      }
      step.is_merged = previous && barriers[*previous].signals && stream_of(*previous) == stream_of(index) &&
                       step.follows.empty();
      if (step.is_merged) barriers[*previous].merges_with = index;
    }
    if (step.signals) last_signals[stream_of(index)] = index;
    previous = index;
  }
  return barriers;
}

}  // namespace hyfft::planner
