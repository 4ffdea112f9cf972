#include "framework/planner/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace hyfft::planner {
namespace {

// Whether a step may use its loads, or its stores, as workspace. No other step needs the region of a tile, so
// it is enough that the memory belongs to the step's part and may be written.
bool is_workspace(const Schedule& schedule, const Step& step, const Regions& side) {
  if (!step.has_operation() || (side.size() > 1 && step.multipliers.empty())) return false;
  return std::ranges::all_of(side, [&](const Region& region) {
    const Buffer& buffer = schedule.buffer_of(region);
    return buffer.part == step.part && !schedule.array_of(region).is_narrow &&
           (buffer.kind != Buffer::Kind::input || schedule.may_overwrite_input);
  });
}

Pieces pieces_of(const Schedule& schedule, const Step& step, const Regions& side) {
  const Coordinates corner = hull(side).lower;
  Pieces pieces{schedule.array_of(side.front()).element, {}, is_workspace(schedule, step, side)};
  for (const Region& region : side) {
    const Array& array = schedule.array_of(region);
    const bool is_remote = !schedule.devices.empty() &&
                           schedule.devices[schedule.buffer_of(region).part] != schedule.devices[step.part];
    Piece& piece = pieces.list.emplace_back(Piece{region.box, array.strides, array.is_narrow, is_remote});
    for (int axis = 0; axis < dimensions; ++axis) {
      piece.box.lower[axis] -= corner[axis];
      piece.box.upper[axis] -= corner[axis];
    }
  }
  return pieces;
}

}  // namespace

Block hull(const Regions& regions) {
  Block all;
  for (const Region& region : regions) all = hull(all, region.box);
  return all;
}

Index Array::bytes_of(const Block& points) const {
  if (!has_paired_neighbours()) return bytes_in(points, element, is_narrow);
  return divide_up(span(nest_of(points, strides, strides), &Loop::load_stride), 2) * size_of(element);
}

Index Schedule::bytes_of(const Regions& regions) const {
  Index bytes = 0;
  for (const Region& region : regions) bytes += bytes_of(region);
  return bytes;
}

Access Schedule::access(const Region& region, bool writes) const {
  const Array& array = array_of(region);
  if (array.has_paired_neighbours())
    return {region, array.buffer, array.offset, array.offset + bytes_of(region), writes};
  Index first = 0;
  Index last = 0;
  for (int axis = 0; axis < dimensions; ++axis) {
    first += (region.box.lower[axis] - array.box.lower[axis]) * array.strides[axis];
    last += (region.box.upper[axis] - 1 - array.box.lower[axis]) * array.strides[axis];
  }
  const Index size = size_of(array.element, array.is_narrow);
  return {region, array.buffer, array.offset + first * size, array.offset + (last + 1) * size, writes};
}

std::vector<Access> Schedule::accesses(const Step& step) const {
  const bool overwrites_load = is_workspace(*this, step, step.loads);
  std::vector<Access> all;
  all.reserve(step.loads.size() + step.multipliers.size() + step.stores.size());
  for (const Region& load : step.loads) all.push_back(access(load, overwrites_load));
  for (const Region& multiplier : step.multipliers) all.push_back(access(multiplier, false));
  for (const Region& store : step.stores) all.push_back(access(store, true));
  return all;
}

Index3 Schedule::lengths_of(const Step& step) const {
  const Block field = hull(step.direction == Direction::forward ? step.loads : step.stores);
  Index3 result{};
  for (int axis = 0; axis < grid_axes; ++axis)
    result[axis] = step.axes[axis] ? std::max(field.extent(axis), lengths[axis]) : 1;
  return result;
}

StepShape Schedule::shape(const Step& step) const {
  StepShape shape{.axes = step.axes,
                  .direction = step.direction,
                  .load = pieces_of(*this, step, step.loads),
                  .store = pieces_of(*this, step, step.stores),
                  .scale = step.scale,
                  .in_place = may_overlap(access(step.loads[0], false), access(step.stores[0], true)),
                  .halved = transforms.halved};
  const bool is_forward = step.direction == Direction::forward;
  const Block field = hull(is_forward ? step.loads : step.stores);
  const Regions& spectrum = is_forward ? step.stores : step.loads;
  const Block modes = hull(step.multipliers.empty() ? spectrum : step.multipliers);
  for (int axis = 0; axis < dimensions; ++axis) shape.size[axis] = field.extent(axis);
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (step.axes[axis] || transforms.kinds[axis] == Kind::none) shape.kinds[axis] = transforms.kinds[axis];
    if (step.axes[axis] && field.extent(axis) < lengths[axis])
      shape.support[axis] = std::exchange(shape.size[axis], lengths[axis]);
  }
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (modes.extent(axis) < shape.spectrum().extent(axis)) shape.kept[axis] = modes.extent(axis);
  }
  if (step.four_step_twiddle != 0) shape.four_step_twiddle = {step.four_step_twiddle, field.lower[2]};
  for (const Region& multiplier : step.multipliers) shape.multipliers.push_back(array_of(multiplier).element);
  if (step.multipliers.empty()) return shape;
  shape.order = order_for(step.axes);
  shape.influence = influence;
  if (shape.influence) shape.influence->corner = box_of(modes).lower;
  return shape;
}

std::string to_string(const Step& step) {
  if (step.phase != Phase::none && step.phase != Phase::solve) return step.name;
  return fmt::format("{} (stage {}, chunk {})", step.name, step.stage, step.chunk);
}

}  // namespace hyfft::planner
