#include "framework/planner/message_groups.hpp"

#include <algorithm>

namespace hyfft::planner {

std::vector<std::vector<int>> group_messages(const Schedule& schedule, std::span<const int> messages,
                                             Grouping grouping) {
  std::vector<std::vector<int>> groups(grouping == Grouping::rounds ? schedule.rounds : 0);
  for (const int index : messages) {
    if (grouping == Grouping::rounds) {
      groups[schedule.steps[index].round].push_back(index);
    } else {
      groups.push_back({index});
    }
  }
  for (std::vector<int>& group : groups)
    std::ranges::sort(group, {}, [&](int index) { return schedule.steps[index].number; });
  return groups;
}

}  // namespace hyfft::planner
