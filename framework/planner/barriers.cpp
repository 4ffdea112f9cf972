#include "framework/planner/barriers.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <utility>

namespace hyfft::planner {
namespace {

constexpr int most_examined = 256;  // steps
using StepSet = std::bitset<most_examined>;

/// For each step of a schedule on one stream, the steps that finish before it starts.
std::vector<StepSet> find_predecessors(const std::vector<Step>& steps) {
  std::vector<StepSet> predecessors(steps.size());
  std::map<int, int> last_steps;  // by part
  for (int index = 0; index < std::ssize(steps); ++index) {
    const auto follow = [&](int earlier) { (predecessors[index] |= predecessors[earlier]).set(earlier); };
    std::ranges::for_each(steps[index].waits, follow);
    if (last_steps.contains(steps[index].part)) follow(last_steps[steps[index].part]);
    last_steps[steps[index].part] = index;
  }
  return predecessors;
}

bool do_steps_conflict(const Schedule& schedule, const Step& a, const Step& b) {
  const std::vector<Access> of_b = schedule.accesses(b);
  return std::ranges::any_of(schedule.accesses(a), [&](const Access& one) {
    return std::ranges::any_of(of_b, [&](const Access& other) { return conflict(one, other); });
  });
}

}  // namespace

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

// Another rank's step of the last call is over if this rank waited for it in that call, or has waited for any
// step of that part in this one.
bool keeps_calls_apart(const Schedule& schedule, int own_parts) {
  const std::vector<Step>& steps = schedule.steps;
  if (steps.size() > most_examined || std::ranges::any_of(steps, &Step::stream)) return false;
  const std::vector<StepSet> predecessors = find_predecessors(steps);
  StepSet awaited;
  std::map<int, StepSet> by_part;
  for (int index = 0; index < std::ssize(steps); ++index) {
    if (steps[index].part < own_parts) awaited |= predecessors[index];
    by_part[steps[index].part].set(index);
  }
  for (const auto& [part, its_steps] : by_part) {
    if (part >= own_parts && (awaited & its_steps).none()) return false;
  }
  for (int mine = 0; mine < std::ssize(steps); ++mine) {
    for (int theirs = 0; theirs < std::ssize(steps) && steps[mine].part < own_parts; ++theirs) {
      const int part = steps[theirs].part;
      const bool is_over = part < own_parts || awaited[theirs] || (predecessors[mine] & by_part[part]).any();
      if (!is_over && do_steps_conflict(schedule, steps[mine], steps[theirs])) return false;
    }
  }
  return true;
}

}  // namespace hyfft::planner
