#include "framework/planner/tiles.hpp"

#include <utility>

namespace hyfft::planner {

Tiles::Tiles(Builder& builder, const Itinerary& itinerary, int index)
    : builder_(builder),
      itinerary_(itinerary),
      index_(index),
      stage_(itinerary.stages[index]),
      is_first_(index == 0),
      is_last_(index + 1 == std::ssize(itinerary.stages)) {
  // In place, some stage must hold the whole grid in hyfft's memory, or early chunks would land on the input
  // of later ones. One that is not cut does, and with four stages there is one in the middle.
  const bool must_hold_grid = itinerary.in_place && !stage_.is_cut && itinerary.stages.size() < 4;
  uses_callers_array_ = stage_.axes.none() && is_first_ != is_last_ && !must_hold_grid;
}

int Tiles::entry(int part, int chunk) {
  return (uses_callers_array_ ? builder_.schedule().outputs[part] : workspace(part, chunk).before).array;
}

int Tiles::exit(int part, int chunk) {
  return (uses_callers_array_ ? builder_.schedule().inputs[part] : workspace(part, chunk).after).array;
}

const Tiles::Workspace& Tiles::workspace(int part, int chunk) {
  if (!stage_.is_cut) chunk = 0;
  const auto [found, is_new] = workspaces_.try_emplace({part, chunk});
  Workspace& tile = found->second;
  if (!is_new) return tile;

  // Two stages that are not cut hold memory at one time, when a stage between them is working.
  const int buffer =
      stage_.is_cut ? builder_.buffer_for(part, Buffer::Kind::device, Use::tile, chunk % chunks_in_flight)
                    : builder_.buffer_for(part, Buffer::Kind::device, Use::grid, index_ / 2 % 2);
  const auto box_in = [&](const Spread& spread) {
    return stage_.tile(spread, builder_.first_part() + part, chunk);
  };
  const Spread& dense = is_real(stage_.before.element) ? stage_.after : stage_.before;
  const Coordinates strides = dense_strides(box_in(dense), stage_.order);
  const auto add_array = [&](const Spread& spread) {
    return builder_.add_array({buffer, 0, spread.element, box_in(spread),
                               spread.element == dense.element ? strides : padded_strides(strides)});
  };
  tile.before = add_array(stage_.before);
  tile.after = stage_.before.element == stage_.after.element ? tile.before : add_array(stage_.after);
  return tile;
}

void Tiles::transform(int chunk) {
  if (uses_callers_array_) return;
  for (int part = 0; part < builder_.rank().parts(); ++part) {
    if (!stage_.tile(stage_.before, builder_.first_part() + part, chunk).empty()) transform_tile(part, chunk);
  }
}

// One step if the arrays allow it. A caller's array that a library cannot work on costs a copy, to or from
// the workspace, where it always can.
void Tiles::transform_tile(int part, int chunk) {
  const auto in_callers = [&](const std::vector<Region>& arrays, const Spread& spread) {
    return Region{arrays[part].array, stage_.tile(spread, builder_.first_part() + part, chunk)};
  };
  Region from =
      is_first_ ? in_callers(builder_.schedule().inputs, stage_.before) : workspace(part, chunk).before;
  const Region to =
      is_last_ ? in_callers(builder_.schedule().outputs, stage_.after) : workspace(part, chunk).after;
  Axes axes = stage_.axes;

  if (!is_one_call(from, axes, to) && !is_one_call(from, axes, workspace(part, chunk).after)) {
    add_step(part, chunk, from, {}, workspace(part, chunk).before);
    from = workspace(part, chunk).before;
  }
  if (!is_one_call(from, axes, to)) {
    add_step(part, chunk, from, axes, workspace(part, chunk).after);
    from = workspace(part, chunk).after;
    axes.reset();
  }

  // With an exchange, its copies scale. Without, a copy here must.
  const double scale = is_first_ && is_last_ ? itinerary_.scale : 1;
  if (axes.any()) add_step(part, chunk, std::exchange(from, to), axes, to);
  if (from.array != to.array || scale != 1) add_step(part, chunk, from, {}, to, scale);
}

bool Tiles::is_one_call(const Region& from, Axes axes, const Region& to) const {
  return axes.none() || builder_.schedule().shape(from, {axes, itinerary_.direction}, to).has_value();
}

void Tiles::add_step(int part, int chunk, const Region& from, Axes axes, const Region& to, double scale) {
  Step step{.name = axes.any() ? "transform" : "copy",
            .stage = index_,
            .chunk = chunk,
            .part = part,
            .loads = {from},
            .stores = {to},
            .scale = scale};
  const Schedule& schedule = builder_.schedule();
  const bool is_precious =
      schedule.buffer_of(from).is_callers() && !itinerary_.in_place && !itinerary_.overwrite_input;
  if (axes.any())
    step.operations.push_back(
        {axes, itinerary_.direction, is_precious && is_real(schedule.array_of(to).element)});
  builder_.add(std::move(step));
}

}  // namespace hyfft::planner
