#include "framework/planner/history.hpp"

#include <algorithm>

namespace hyfft::planner {
namespace {

constexpr std::size_t fan_out = 8;

// An access that conflicts with everything that either `a` or `b` conflicts with.
Access covering(const Access& a, const Access& b) {
  constexpr int several_arrays = -1;
  return {a.region.array == b.region.array ? Region{a.region.array, hull(a.region.box, b.region.box)}
                                           : Region{several_arrays},
          a.buffer, std::min(a.begin, b.begin), std::max(a.end, b.end), a.writes || b.writes};
}

}  // namespace

void History::add(const Access& access, int tag, bool fills_array) {
  std::size_t index = entries_.size();
  entries_.push_back({tag, fills_array});
  for (std::vector<Access>& level : levels_) {
    if (index == level.size()) {
      level.push_back(access);
    } else {
      level[index] = covering(level[index], access);
    }
    index /= fan_out;
  }
  if (const std::vector<Access>& top = levels_.back(); top.size() > 1)
    levels_.push_back({covering(top[0], top[1])});
}

void History::find_conflicts(const Access& access, std::vector<int>& tags) const {
  if (!entries_.empty()) search(access, levels_.size() - 1, 0, tags);
}

bool History::search(const Access& access, std::size_t level, std::size_t index,
                     std::vector<int>& tags) const {
  const Access& earlier = levels_[level][index];
  if (!conflict(access, earlier)) return true;
  if (level == 0) {
    tags.push_back(entries_[index].tag);
    const bool covers =
        earlier.region.array == access.region.array
            ? contains(earlier.region.box, access.region.box)
            : entries_[index].fills_array && earlier.begin <= access.begin && access.end <= earlier.end;
    return !(earlier.writes && covers);
  }
  const std::size_t first = index * fan_out;
  for (std::size_t child = std::min(first + fan_out, levels_[level - 1].size()); child > first; --child) {
    if (!search(access, level - 1, child - 1, tags)) return false;
  }
  return true;
}

}  // namespace hyfft::planner
