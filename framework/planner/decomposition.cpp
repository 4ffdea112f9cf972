#include "framework/planner/decomposition.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "framework/planner/four_step.hpp"
#include "framework/planner/search.hpp"

namespace hyfft::planner {
namespace {

/// A stage's boxes, extended by the batch, and with the lengths of `size` along the axes that it transforms.
Distribution distribution_of(const Task& task, const StageBoxes& found, Element element, const Index3& size) {
  Distribution distribution{element, found.boxes};
  for (Block& box : distribution.boxes) {
    if (box.empty()) continue;
    box.upper[batch_axis] = task.batch;
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (found.axes[axis]) box.upper[axis] = size[axis];
    }
  }
  return distribution;
}

Stage make_stage(const Task& task, const StageBoxes& found, Element element) {
  const Element result = found.axes[task.transforms.halved] ? task.spectrum_element() : element;
  return {.before = distribution_of(task, found, element, task.field_size()),
          .after = distribution_of(task, found, result, task.spectrum_size()),
          .axes = found.axes,
          .order = order_for(found.axes)};
}

std::vector<Stage> make_stages(const Task& task, const StageBoxesList& path) {
  std::vector<Stage> stages;
  Element element = task.element;
  for (const StageBoxes& found : path) {
    stages.push_back(make_stage(task, found, element));
    element = stages.back().after.element;
  }
  return stages;
}

// Gives each open side the boxes that it would have if only the owning parts computed. The search then treats
// them like boxes that the caller gave, so helpers never hold the caller's arrays.
Task with_sides_on_owning_parts(Task task, const Machine& machine) {
  if (task.owning_parts == task.computing) return task;
  Task unhelped = task;
  unhelped.computing = task.owning_parts;
  const std::vector<Stage> stages = make_stages(task, find_shortest_stages(unhelped, machine));
  const auto of_one_field = [](std::vector<Block> boxes) {
    for (Block& box : boxes) box = block_of(box_of(box));
    return boxes;
  };
  task.field = of_one_field(stages.front().before.boxes);
  task.spectrum = of_one_field(stages.back().after.boxes);
  return task;
}

Decomposition through(std::vector<Stage> stages, const Task& task) {
  return {.stages = std::move(stages),
          .scale = task.forward_scale,
          .in_place = task.in_place,
          .overwrite_input = task.overwrite_input,
          .has_narrow_wire = task.has_narrow_wire,
          .has_narrow_grids = task.has_narrow_wire,
          .transforms = task.transforms,
          .lengths = task.padded_axes().any() ? task.size : Index3{},
          .axes = task.axes()};
}

}  // namespace

std::vector<Block> Stage::fragments(const Distribution& distribution, int part, int chunk) const {
  std::vector<Block> held = distribution.fragments(part);
  if (chunks == 1) return held;
  const Block whole = tile(distribution, part, chunk);
  for (Block& box : held) box = intersect(box, whole);
  std::erase(held, Block{});
  return held;
}

bool Decomposition::computes_on(int part) const {
  return std::ranges::any_of(
      stages, [&](const Stage& stage) { return stage.axes.any() && !stage.before.boxes[part].empty(); });
}

Decomposition choose_decomposition(const Task& task, const Machine& machine) {
  const std::optional<FourStepSplit> four_step = choose_four_step_split(task);
  if (!four_step)
    return through(
        make_stages(task, find_shortest_stages(with_sides_on_owning_parts(task, machine), machine)), task);
  Decomposition decomposition = through(four_step_stages(task, *four_step, machine), task);
  decomposition.four_step = four_step;
  decomposition.transforms = {};  // the caller's kinds refer to the axes before the split
  decomposition.axes = four_step_axes;
  return decomposition;
}

std::vector<Decomposition> list_decompositions(const Task& task, const Machine& machine) {
  if (choose_four_step_split(task)) return {choose_decomposition(task, machine)};
  std::vector<Decomposition> decompositions;
  for (const StageBoxesList& path : list_candidate_stages(with_sides_on_owning_parts(task, machine), machine))
    decompositions.push_back(through(make_stages(task, path), task));
  return decompositions;
}

std::string name_of(const Decomposition& decomposition) {
  std::string name;
  for (const Stage& stage : decomposition.stages) {
    if (!name.empty()) name += ' ';
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (stage.axes[axis]) name += fmt::to_string(axis);
    }
    name += fmt::format(
        ":{}", fmt::join(box_of(std::ranges::max(stage.before.boxes, {}, &Block::volume)).extents(), "x"));
  }
  return name;
}

Decomposition reverse(Decomposition forward, double scale) {
  std::ranges::reverse(forward.stages);
  for (Stage& stage : forward.stages) std::swap(stage.before, stage.after);
  forward.direction = Direction::backward;
  forward.scale = scale;
  return forward;
}

Decomposition there_and_back(Decomposition forward, const Task& task) {
  std::vector<Stage>& stages = forward.stages;
  while (stages.size() > 1 && stages.back().axes.none()) stages.pop_back();
  forward.scale = task.forward_scale * task.backward_scale;
  forward.multipliers = task.multipliers;
  return forward;
}

}  // namespace hyfft::planner
