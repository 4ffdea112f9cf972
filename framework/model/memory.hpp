// The memory that schedules take. The scratch of their kernels is estimated, since no kernel is compiled.
#pragma once

#include <span>
#include <vector>

#include "framework/planner/schedule.hpp"

namespace hyfft::model {

/// Of one part, in bytes.
struct MemoryUse {
  Index arrays = 0;  ///< the caller's
  Index device = 0;
  Index pinned = 0;
  Index scratch = 0;

  [[nodiscard]] Index workspace() const { return device + pinned + scratch; }
};

/// For each part of the rank. The schedules share their memory, as those of a plan do.
std::vector<MemoryUse> count_memory(std::span<const planner::Schedule> schedules, int parts);

}  // namespace hyfft::model
