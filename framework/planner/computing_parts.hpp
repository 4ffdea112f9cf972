// Which parts compute: fewer than hold the data if the grid is small, more if it lies on one.
#pragma once

#include <string>
#include <vector>

#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

/// The parts to choose from.
struct CandidateParts {
  Machine named;             ///< by the layouts
  std::vector<int> spare{};  ///< by rank: its other devices, which could be helpers
};

/// Each rank has its named parts, and then the helpers that compute. With both sides open, no part is named,
/// and any that is taken may keep arrays.
struct PartSelection {
  Machine machine{{}};
  Task task{};  ///< for that machine
  Decomposition decomposition{};
  std::string reason{};  ///< for their number, in words that follow "because"
};

/// The task's boxes are by named part. With 0 for `wanted`, the number follows from the size; otherwise it
/// throws unless the offer has so many.
PartSelection choose_computing_parts(const Task& task, const CandidateParts& candidate_parts, int wanted);

}  // namespace hyfft::planner
