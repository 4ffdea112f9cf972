#include "framework/planner/tiles.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "framework/planner/padding.hpp"

namespace hyfft::planner {
namespace {

// Chooses the stage that applies the scale factor. If cuFFT or FFTW does the transform, a cut stage needs a
// copy for its pieces anyway, and that copy scales at no cost.
int scaling_stage(const std::vector<Stage>& stages) {
  const auto fitness = [](const Stage& stage) { return std::pair(stage.is_cut, stage.axes.any()); };
  return static_cast<int>(std::ranges::max_element(stages, {}, fitness) - stages.begin());
}

// A copy moves load i to store i, so this replaces its regions by their pairwise intersections. It drops
// those that would change nothing.
void pair_up(Step& copy) {
  const Regions loads = std::exchange(copy.loads, {});
  const Regions stores = std::exchange(copy.stores, {});
  for (const Region& load : loads) {
    for (const Region& store : stores) {
      const Block box = intersect(load.box, store.box);
      if (box.empty() || (load.array == store.array && copy.scale == 1)) continue;
      copy.loads.push_back({load.array, box});
      copy.stores.push_back({store.array, box});
    }
  }
}

}  // namespace

Tiles::Tiles(Builder& builder, const Pipeline& pipeline, int index)
    : builder_(builder),
      stage_(pipeline.decomposition.stages[index]),
      number_(pipeline.first_number + index),
      direction_(pipeline.decomposition.direction),
      scale_(index == scaling_stage(pipeline.decomposition.stages) ? pipeline.decomposition.scale : 1) {
  const bool is_first = index == 0;
  const bool is_last = index + 1 == std::ssize(pipeline.decomposition.stages);
  // In place, some stage must hold the whole grid in hyfft's memory, or the output of early chunks would
  // overwrite the input of later ones. A stage that is not cut can do that, and with four or more stages
  // there is always one in the middle.
  const bool must_hold_grid = pipeline.decomposition.in_place && pipeline.decomposition.stages.size() < 4;
  if (!stage_.is_cut && is_first != is_last && stage_.axes.none() && !must_hold_grid) {
    // This stage would only copy, so the exchange works directly on the arrays at the end of the pipeline.
    entries_ = exits_ = is_first ? pipeline.from : pipeline.to;
    return;
  }
  if (is_first) entries_ = pipeline.from;
  if (is_last) exits_ = pipeline.to;
  if (stage_.is_cut) return;
  const bool keeps_shape =
      stage_.before.element == stage_.after.element && stage_.before.boxes == stage_.after.boxes;
  const std::vector<Stage>& stages = pipeline.decomposition.stages;
  for (int part = 0; part < builder.rank().parts(); ++part) {
    const bool pads_rows = should_pad_rows(builder, part, stage_, is_first ? nullptr : &stages[index - 1],
                                           is_last ? nullptr : &stages[index + 1]);
    const std::vector entry =
        is_first ? std::vector<Array>{} : lay_out(part, stage_.before, stages[index - 1], pads_rows);
    if (!is_first) entries_.push_back(add_grid(builder, part, grid_slot(number_), entry));
    if (is_last) continue;
    const std::vector exit = lay_out(part, stage_.after, stages[index + 1], pads_rows);
    const auto has_narrow = [](const auto& arrays) { return std::ranges::any_of(arrays, &Array::is_narrow); };
    const bool moves = !is_first && (has_narrow(entry) || has_narrow(exit));
    exits_.push_back(keeps_shape && !is_first && !moves
                         ? entries_.back()
                         : add_grid(builder, part, moves ? spare_grid_slot : grid_slot(number_), exit));
  }
}

// Full-precision grids are transformed in place, so a real array is padded to hold its spectrum, unless that
// is pruned.
std::vector<Array> Tiles::lay_out(int part, const Distribution& distribution, const Stage& neighbour,
                                  bool pads_rows) const {
  const bool is_entry = &distribution == &stage_.before;
  const Distribution& other = is_entry ? stage_.after : stage_.before;
  const bool halves = is_real(distribution.element) && !is_real(other.element);
  const int halved = builder_.schedule().transforms.halved;
  const int number = builder_.first_part() + part;
  const Block& box = distribution.boxes[number];
  const Array exact{.element = distribution.element,
                    .box = box,
                    .strides = halves && halve(box, halved) == other.boxes[number]
                                   ? strides_in_place(box, halved, stage_.order)
                                   : dense_strides(box, stage_.order)};
  if (distribution.line) return {exact};  // the part holds only fragments of its box
  if (pads_rows) return {with_padded_rows(exact, stage_.order)};
  return split_by_format(builder_, exact, stage_.order,
                         {neighbour, is_entry ? neighbour.after : neighbour.before});
}

void Tiles::add_steps(int chunk, const std::vector<Regions>* loads, const std::vector<Regions>* stores) {
  for (int part = 0; part < builder_.rank().parts(); ++part) {
    const auto in_array = [&](const Grids& grids, const Distribution& distribution) {
      Regions regions;
      for (const Block& box : stage_.fragments(distribution, builder_.first_part() + part, chunk))
        std::ranges::copy(regions_in(grids[part], box), std::back_inserter(regions));
      return regions;
    };
    if (stage_.tile(stage_.before, builder_.first_part() + part, chunk).empty()) continue;
    Step step{.name = stage_.axes.any() ? "transform" : "copy",
              .stage = number_,
              .chunk = chunk,
              .part = part,
              .loads = loads != nullptr ? (*loads)[part] : in_array(entries_, stage_.before),
              .stores = stores != nullptr ? (*stores)[part] : in_array(exits_, stage_.after),
              .axes = stage_.axes,
              .direction = direction_,
              .four_step_twiddle = stage_.four_step_twiddle,
              .scale = scale_};
    if (!step.has_operation()) pair_up(step);
    builder_.add(std::move(step));
  }
}

}  // namespace hyfft::planner
