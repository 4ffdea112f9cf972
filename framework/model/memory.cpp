#include "framework/model/memory.hpp"

#include <algorithm>

namespace hyfft::model {
namespace {

using planner::Buffer;
using planner::Schedule;
using planner::Step;

bool is_surely_one_pass(const Schedule& schedule, const Step& step) {
  constexpr Index longest_line = 4096;  // that a tile holds
  if (!step.has_operation()) return true;
  int passes = 0;
  for (const Index length : schedule.lengths_of(step)) {
    if (length > 1) passes += length > longest_line ? 2 : 1;
  }
  return passes <= 1 && step.multipliers.size() <= 1;
}

// Between two passes a tile lies in the step's load or store, if one is large enough and may be overwritten.
Index scratch_bytes(const Schedule& schedule, const Step& step) {
  if (is_surely_one_pass(schedule, step)) return 0;
  const StepShape shape = schedule.shape(step);
  const auto can_hold_it = [&](const Pieces& side) {
    return side.is_workspace && (shape.in_place || side.element == shape.spectrum_element());
  };
  if (can_hold_it(shape.load) || can_hold_it(shape.store)) return 0;
  return shape.spectrum().volume() * size_of(shape.spectrum_element());
}

Index MemoryUse::* place_of(const Buffer& buffer) {
  if (buffer.is_callers()) return &MemoryUse::arrays;
  return buffer.kind == Buffer::Kind::pinned ? &MemoryUse::pinned : &MemoryUse::device;
}

}  // namespace

std::vector<MemoryUse> count_memory(std::span<const Schedule> schedules, int parts) {
  std::vector<MemoryUse> most(parts);
  for (const Schedule& schedule : schedules) {
    std::vector<MemoryUse> sums(parts);
    for (const Buffer& buffer : schedule.buffers) {
      const auto place = place_of(buffer);
      most[buffer.part].*place = std::max(most[buffer.part].*place, sums[buffer.part].*place += buffer.bytes);
    }
    for (const Step& step : schedule.steps)
      most[step.part].scratch = std::max(most[step.part].scratch, scratch_bytes(schedule, step));
  }
  return most;
}

}  // namespace hyfft::model
