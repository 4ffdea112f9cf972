#include "framework/planner/planner.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "framework/planner/builder.hpp"
#include "framework/planner/padding.hpp"
#include "framework/planner/pipeline.hpp"

namespace hyfft::planner {
namespace {

/// Lays out a part's box of `distribution` in a buffer, which starts with the first point that the part
/// holds.
Region add_array(Builder& builder, const Distribution& distribution, int part, int buffer,
                 const Coordinates& strides) {
  const int number = builder.first_part() + part;
  Array array{.buffer = buffer,
              .element = distribution.element,
              .box = distribution.boxes[number],
              .strides = strides};
  if (!distribution.line || array.box.empty()) return builder.add_array(array);
  const std::vector<Block> held = distribution.fragments(number);
  array.strides = distribution.line->split_strides(strides);
  array.offset = -offset_of(held.front().lower, array.box, array.strides) * size_of(array.element);
  return builder.add_array(array, held.back());
}

/// Lays out the boxes of all of this rank's parts. `buffer_of(part)` gives the buffer of each.
template <class BufferOf>
Regions add_arrays(Builder& builder, const Distribution& distribution,
                   const std::vector<Coordinates>& strides, BufferOf buffer_of) {
  Regions arrays(builder.rank().parts());
  for (int part = 0; part < std::ssize(arrays); ++part)
    arrays[part] = add_array(builder, distribution, part, buffer_of(part), strides[part]);
  return arrays;
}

/// Adds one of the caller's arrays for each part, and appends them to the schedule's multipliers or outputs.
Regions add_arguments(Builder& builder, Buffer::Kind kind, const Distribution& distribution,
                      const std::vector<Coordinates>& strides) {
  Regions& all = kind == Buffer::Kind::output ? builder.schedule().outputs : builder.schedule().multipliers;
  const Regions arrays = add_arrays(builder, distribution, strides, [&](int part) {
    return builder.add_buffer(part, kind, static_cast<int>(all.size()) + part);
  });
  all.insert(all.end(), arrays.begin(), arrays.end());
  return arrays;
}

void add_inputs(Builder& builder, const Decomposition& decomposition,
                const std::vector<Coordinates>& strides) {
  Schedule& schedule = builder.schedule();
  schedule.may_overwrite_input = decomposition.in_place || decomposition.overwrite_input;
  schedule.inputs = add_arrays(builder, decomposition.stages.front().before, strides, [&](int part) {
    const Region& output = schedule.outputs[part];
    return decomposition.in_place && !output.box.empty()
               ? schedule.array_of(output).buffer
               : builder.add_buffer(part, Buffer::Kind::input, part);
  });
}

/// Wraps one array for each part as `Grids`, in which a part may have several.
Grids as_grids(const Regions& arrays) {
  Grids grids;
  for (const Region& array : arrays) grids.push_back({array});
  return grids;
}

void add_convolution_stage(Builder& builder, const Decomposition& decomposition, const Grids& from,
                           const std::vector<Grids>& to) {
  const int parts = builder.rank().parts();
  for (int part = 0; part < parts; ++part) {
    if (hull(from[part]).empty()) continue;
    Step step{.name = "convolve",
              .stage = static_cast<int>(decomposition.stages.size()) - 1,
              .part = part,
              .loads = from[part],
              .axes = decomposition.stages.back().axes,
              .scale = decomposition.scale};
    for (std::size_t i = 0; i < to.size(); ++i) {
      step.multipliers.push_back(builder.schedule().multipliers[i * parts + part]);
      std::ranges::copy(to[i][part], std::back_inserter(step.stores));
    }
    builder.add(std::move(step));
  }
}

// A convolution is a forward pipeline, the convolution stage, and a backward pipeline for each output. To the
// pipelines, the convolution stage is an end that transforms nothing. It has a grid for each output, and the
// forward pipeline fills the first of them.
void add_convolution(Builder& builder, const Decomposition& decomposition, const Grids& inputs,
                     const std::vector<Grids>& outputs) {
  const Stage& convolution_stage = decomposition.stages.back();
  const int number = static_cast<int>(decomposition.stages.size()) - 1;
  const auto dense = [&](const Distribution& distribution) {
    std::vector<Coordinates> strides(builder.rank().parts());
    for (int part = 0; part < std::ssize(strides); ++part)
      strides[part] = dense_strides(distribution.boxes[builder.first_part() + part], convolution_stage.order);
    return strides;
  };
  for (const Element element : decomposition.multipliers) {
    Distribution table{element, convolution_stage.after.boxes};
    for (Block& box : table.boxes) box = block_of(box_of(box));
    add_arguments(builder, Buffer::Kind::multiplier, table, dense(table));
  }
  if (number == 0) {
    add_convolution_stage(builder, decomposition, inputs, outputs);
    return;
  }

  const Stage& last_cut = decomposition.stages[number - 1];
  std::vector<Grids> grids(outputs.size());
  for (int part = 0; const Coordinates& strides : dense(convolution_stage.before)) {
    const Array exact{.element = convolution_stage.before.element,
                      .box = convolution_stage.before.boxes[builder.first_part() + part],
                      .strides = strides};
    const std::vector arrays =
        should_pad_rows(builder, part, convolution_stage, &last_cut, nullptr)
            ? std::vector{with_padded_rows(exact, convolution_stage.order)}
            : split_by_format(builder, exact, convolution_stage.order, {last_cut, last_cut.after});
    for (int i = 0; i < std::ssize(grids); ++i)
      grids[i].push_back(add_grid(builder, part, i == 0 ? grid_slot(number) : spare_grid_slot + i, arrays));
    ++part;
  }
  Decomposition there{decomposition.stages};
  there.stages.back() = {.before = convolution_stage.before,
                         .after = convolution_stage.before,
                         .order = convolution_stage.order};
  const Decomposition back = reverse(there, 1);

  add_pipeline(builder, {there, inputs, grids[0]});
  add_convolution_stage(builder, decomposition, grids[0], grids);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    add_pipeline(builder, {back, grids[i], outputs[i], number});
}

void describe_transforms(Builder& builder, const Decomposition& decomposition) {
  builder.schedule().transforms = decomposition.transforms;
  builder.schedule().lengths = decomposition.lengths;
  builder.schedule().devices = builder.rank().devices;
  builder.schedule().has_narrow_wire = decomposition.has_narrow_wire;
  builder.schedule().has_narrow_grids = decomposition.has_narrow_grids;
}

}  // namespace

void add_convolution_in_place(Builder& builder, const Decomposition& decomposition, const Regions& arrays) {
  describe_transforms(builder, decomposition);
  builder.schedule().inputs = builder.schedule().outputs = arrays;
  add_convolution(builder, decomposition, as_grids(arrays), {as_grids(arrays)});
}

Schedule make_schedule(const Decomposition& decomposition, const Machine& machine, const Rank& rank,
                       const std::vector<Coordinates>& input_strides,
                       const std::vector<Coordinates>& output_strides) {
  Builder builder(machine, rank);
  describe_transforms(builder, decomposition);
  const bool convolves = !decomposition.multipliers.empty();
  const Distribution& result =
      convolves ? decomposition.stages.front().before : decomposition.stages.back().after;
  std::vector<Grids> outputs(convolves ? decomposition.multipliers.size() : 1);
  for (Grids& output : outputs)
    output = as_grids(add_arguments(builder, Buffer::Kind::output, result, output_strides));
  add_inputs(builder, decomposition, input_strides);
  const Grids inputs = as_grids(builder.schedule().inputs);

  if (convolves) {
    add_convolution(builder, decomposition, inputs, outputs);
  } else {
    add_pipeline(builder, {decomposition, inputs, outputs[0]});
  }
  return std::move(builder.schedule());
}

}  // namespace hyfft::planner
