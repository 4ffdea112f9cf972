// A branch-and-bound search for the slabs and pencils that lead from the field's boxes to the spectrum's.
#pragma once

#include <vector>

#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

/// One stage as the search finds it: each part's box, and the axes that are transformed in those boxes.
struct StageBoxes {
  std::vector<Block> boxes;
  Axes axes;
};

/// Along the axes that a stage transforms, its boxes may have either the field's length or the spectrum's.
using StageBoxesList = std::vector<StageBoxes>;

/// Finds the stages with the fewest exchanges, and among those the ones that move the fewest bytes.
StageBoxesList find_shortest_stages(const Task& task, const Machine& machine);

/// Lists the result of `find_shortest_stages` first. Across ranks it adds, where they differ, the stages
/// with the fewest messages, and the best by bytes and by messages among those with one more exchange.
std::vector<StageBoxesList> list_candidate_stages(const Task& task, const Machine& machine);

}  // namespace hyfft::planner
