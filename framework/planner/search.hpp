// The search for slabs and pencils that lead from the field's boxes to the spectrum's.
#pragma once

#include <vector>

#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

/// Boxes by part, and the axes that are transformed while the grid lies in them.
struct StageBoxes {
  std::vector<Block> boxes;
  Axes axes;
};

/// Along a visit's own axes, its boxes may have the field's length or the spectrum's.
using StageBoxesList = std::vector<StageBoxes>;

/// The fewest exchanges, and then the fewest bytes.
StageBoxesList find_stage_boxes_list(const Task& task, const Machine& machine);

/// Those first. Then, where they differ, the ones with the fewest messages, and both kinds with one exchange
/// more.
std::vector<StageBoxesList> list_stage_boxes_list(const Task& task, const Machine& machine);

}  // namespace hyfft::planner
