#include "framework/planner/builder.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace hyfft::planner {

Builder::Builder(const Machine& machine, const Rank& rank) : machine_(machine), rank_(rank) {}

int Builder::add_buffer(int part, Buffer::Kind kind, int argument) {
  schedule_.buffers.push_back({part, kind, 0, argument});
  history_.emplace_back();
  return static_cast<int>(schedule_.buffers.size()) - 1;
}

int Builder::buffer_for(int part, Buffer::Kind kind, Use use, int slot) {
  const auto [entry, is_new] = buffers_.try_emplace({part, kind, use, slot});
  if (is_new) entry->second = add_buffer(part, kind);
  return entry->second;
}

Region Builder::add_array(const Array& array, const Block& last) {
  schedule_.arrays.push_back(array);
  const Region whole{static_cast<int>(schedule_.arrays.size()) - 1, array.box};
  Index& bytes = schedule_.buffers[array.buffer].bytes;
  if (!last.empty()) bytes = std::max(bytes, schedule_.access({whole.array, last}, true).end);
  return whole;
}

int Builder::stream_for(TrafficDirection traffic, int chunk) const {
  constexpr int kinds_of_traffic = 3;
  if (rank_.streams == 1) return 0;
  return 1 + (static_cast<int>(traffic) + kinds_of_traffic * chunk) % (rank_.streams - 1);
}

void Builder::add(Step step) {
  const std::vector<Access> accesses = schedule_.accesses(step);
  if (accesses.empty()) return;
  std::vector<int> conflicts;
  for (const Access& access : accesses) history_[access.buffer].find_conflicts(access, conflicts);
  for (const Access& access : accesses) {
    history_[access.buffer].add(access, static_cast<int>(schedule_.steps.size()),
                                access.region.box == schedule_.array_of(access.region).box);
  }
  step.waits = fewest_waits(step, std::move(conflicts));
  schedule_.steps.push_back(std::move(step));
}

// Drops the waits that stream order implies. A stream runs its steps in order, so only the last conflicting
// step of each stream needs a wait, and not even that one if this stream has already waited for it or for a
// later one.
std::vector<int> Builder::fewest_waits(const Step& step, std::vector<int> conflicts) {
  std::ranges::sort(conflicts, std::greater{});
  conflicts.erase(std::ranges::unique(conflicts).begin(), conflicts.end());
  std::map<std::pair<int, int>, int> awaited_by_message;
  auto& awaited = step.is_message() ? awaited_by_message : awaited_;
  std::vector<int> waits;
  for (const int index : conflicts) {
    const Step& earlier = schedule_.steps[index];
    if (!earlier.is_message()) {
      if (!step.is_message() && stream_index_of(earlier) == stream_index_of(step)) continue;
      int& last = awaited.try_emplace({stream_index_of(step), stream_index_of(earlier)}, -1).first->second;
      if (index <= last) continue;
      last = index;
    }
    waits.push_back(index);
  }
  return waits;
}

}  // namespace hyfft::planner
