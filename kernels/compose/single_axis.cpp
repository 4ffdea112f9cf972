// What a library does not do along an axis: pruning, padding, cosines and sines, real lines as complex ones,
// and the four-step twiddle of a long transform.
#include <utility>

#include "kernels/compose/composer.hpp"
#include "kernels/compose/embedding.hpp"

namespace hyfft::compose {
namespace {

/// The two ends of a whole spectrum along `axis`, as the pieces of a pruned one.
TileOperand kept_modes_of(const TileOperand& all, const StepShape& shape, int axis) {
  TileOperand kept = all;
  kept.pieces.list[0].box = shape.kept_spectrum();
  if (const Index negatives = shape.kept_negatives(axis); negatives > 0) {
    Piece negative = kept.pieces.list[0];
    negative.box.lower[axis] = kept.pieces.list[0].box.upper[axis] -= negatives;
    kept.pieces.list.push_back(negative);
    kept.places.push_back(all.places[0] +
                          (shape.size[axis] - negatives) * all.strides()[axis] * size_of(all.pieces.element));
  }
  return kept;
}

/// The real parts of a complex array in one piece, or its imaginary parts.
TileOperand component_of(const TileOperand& complex, const Block& box, int component) {
  const Element real = real_of(complex.pieces.element);
  Coordinates strides = complex.strides();
  for (Index& stride : strides) stride *= 2;
  return TileOperand::workspace(real, {box, strides}, complex.places[0] + component * size_of(real));
}

void add_pre_post_process(Composer& composer, int axis, WeightedSums weighted_sums, const TileOperand& from,
                          const TileOperand& to) {
  const PrePostProcessShape pre_post_process{from.pieces.element, to.pieces.element,
                                             nest_of(to.pieces.list[0].box, from.strides(), to.strides()),
                                             axis, std::move(weighted_sums)};
  composer.sequence->add(composer.part.make_pre_post_process(pre_post_process), from.places, to.places);
}

}  // namespace

void add_axis_and_rest(Composer& composer, int axis) {
  const StepShape& shape = composer.shape;
  const bool is_forward = shape.direction == Direction::forward;
  const TileOperand& field = is_forward ? composer.load : composer.store;
  const TileOperand& spectrum = is_forward ? composer.store : composer.load;
  Block box = shape.field();
  box.upper[axis] = shape.kept_spectrum().extent(axis);
  const Element element = (shape.is_halved(axis) ? spectrum : field).pieces.element;

  // A padded field grows within the array of its spectrum.
  TileOperand between = composer.in_scratch(element, box, order_of(field.pieces.largest()));
  for (const TileOperand* end : {&composer.load, &composer.store}) {
    const Block& room = end->pieces.list[0].box;
    const bool has_room = room == box || (end == &spectrum && contains(room, box));
    if (has_room && end->pieces.is_workspace && end->pieces.element == element) between = *end;
  }
  between.pieces.list[0].box = box;
  composer.claim(between);

  StepShape first = composer.transform(composer.load, between);
  StepShape second = composer.transform(between, composer.store);
  StepShape& alone = is_forward ? first : second;
  StepShape& rest = is_forward ? second : first;
  alone.axes = Axes().set(axis);
  alone.scale = shape.scale;
  alone.size = box.upper;
  rest.axes.reset(axis);
  rest.kept = shape.kept;
  rest.support = shape.support;
  for (const auto extents : {&StepShape::size, &StepShape::kept, &StepShape::support})
    std::swap((alone.*extents)[axis], (rest.*extents)[axis]);
  composer.add_step(first, composer.load, between);
  composer.add_step(second, between, composer.store);
}

void add_pruned(Composer& composer) {
  const StepShape& shape = composer.shape;
  const int axis = shape.last_axis();
  const TileOperand scratch =
      composer.in_scratch(shape.spectrum_element(), shape.spectrum(), order_for(shape.axes));
  if (shape.direction == Direction::forward) {
    const bool works_in_load = shape.load.is_workspace && !shape.halves() && !shape.in_place;
    const TileOperand all = composer.claim(works_in_load ? composer.load : scratch);
    composer.add_step(composer.transform(composer.load, all), composer.load, all);
    composer.add_copy(kept_modes_of(all, shape, axis), composer.store, shape.scale);
  } else {
    const TileOperand all = composer.claim(scratch);
    composer.sequence->add(composer.part.make_transfer(all.bytes()), {}, all.places);
    composer.add_copy(composer.load, kept_modes_of(all, shape, axis), shape.scale);
    composer.add_step(composer.transform(all, composer.store), all, composer.store);
  }
}

void add_padded(Composer& composer) {
  const StepShape& shape = composer.shape;
  const bool is_forward = shape.direction == Direction::forward;
  const Pieces& field = is_forward ? shape.load : shape.store;
  const TileOperand all =
      composer.claim(composer.in_scratch(field.element, {{}, shape.size}, order_of(field.largest())));
  const auto add_transform = [&](const TileOperand& from, const TileOperand& to) {
    StepShape step = composer.transform(from, to);
    step.kept = shape.kept;
    composer.add_step(step, from, to);
  };
  if (is_forward) {
    composer.sequence->add(composer.part.make_transfer(all.bytes()), {}, all.places);
    composer.add_copy(composer.load, all, shape.scale);
    add_transform(all, composer.store);
  } else {
    add_transform(composer.load, all);
    composer.add_copy(all, composer.store, shape.scale);
  }
}

// Backward, the field is twice the real part of the transform of the half spectrum, with half of mode zero.
void add_real_as_complex(Composer& composer) {
  const StepShape& shape = composer.shape;
  const Block box{{}, shape.size};
  const TileOperand work =
      composer.claim(composer.in_scratch(shape.spectrum_element(), box, order_for(shape.axes)));
  const TileOperand reals = component_of(work, box, 0);
  const TileOperand modes = kept_modes_of(work, shape, shape.halved);
  const auto add_transform = [&] {
    if (shape.size[shape.halved] > 1) composer.add_step(composer.transform(work, work), work, work);
  };
  composer.sequence->add(composer.part.make_transfer(work.bytes()), {}, work.places);
  if (shape.direction == Direction::forward) {
    composer.add_copy(composer.load, reals, 1);
    add_transform();
    composer.add_copy(modes, composer.store, shape.scale);
    return;
  }
  composer.add_copy(composer.load, modes, 1);
  Block mode_zero = box;
  mode_zero.upper[shape.halved] = 1;
  for (const int component : {0, 1}) {
    const TileOperand parts = component_of(work, mode_zero, component);
    composer.add_copy(parts, parts, component == 0 ? 0.5 : 0);
  }
  add_transform();
  composer.add_copy(reals, composer.store, 2 * shape.scale);
}

void add_cosines_or_sines(Composer& composer) {
  const StepShape& shape = composer.shape;
  const int axis = shape.last_axis();
  const bool is_forward = shape.direction == Direction::forward;
  const Block field{{}, shape.size};
  const Block input = is_forward ? field : shape.kept_spectrum();
  const Block output = is_forward ? shape.kept_spectrum() : field;

  const Embedding embedding = embed(shape.kind_in_effect(axis), shape.size[axis]);
  WeightedSums before = [whole = embedding.before, scale = shape.scale,
                         kept = input.extent(axis)](Index place) {
    WeightedSum weighted_sum = whole(place);
    for (auto& term : weighted_sum) {
      term.weight *= scale;
      if (term.index >= kept) term = {};
    }
    return weighted_sum;
  };

  // Pre- and post-processing take a single piece at full precision on each side.
  const Order order = order_for(shape.axes);
  const TileOperand joined = composer.in_scratch(shape.load.element, field, order);
  const bool gathers = shape.load.list.size() > 1 || shape.load.has_narrow();
  const bool scatters = shape.store.list.size() > 1 || shape.store.has_narrow();
  if (gathers || scatters) composer.claim(joined);
  TileOperand from = gathers ? joined : composer.load;
  TileOperand to = scatters ? joined : composer.store;
  from.pieces.list[0].box = input;
  to.pieces.list[0].box = output;

  Block period = field;
  period.upper[axis] = embedding.period;
  const TileOperand work = composer.claim(composer.in_scratch(complex_of(shape.load.element), period, order));
  if (gathers) composer.add_copy(composer.load, from, 1);
  add_pre_post_process(composer, axis, std::move(before), from, work);
  if (period.extent(axis) > 1) {
    composer.add_step({.size = period.upper,
                       .axes = shape.axes,
                       .load = work.pieces,
                       .store = work.pieces,
                       .in_place = true},
                      work, work);
  }
  add_pre_post_process(composer, axis, embedding.after, work, to);
  if (scatters) composer.add_copy(to, composer.store, 1);
}

void add_with_twiddle(Composer& composer) {
  const StepShape& shape = composer.shape;
  const Block box{{}, shape.size};
  const TileOperand work =
      composer.claim(composer.in_scratch(shape.load.element, box, order_for(shape.axes)));
  const auto add_twiddle = [&] {
    const TwiddleShape four_step_twiddle{shape.load.element, nest_of(box, work.strides(), work.strides()),
                                         shape.four_step_twiddle, shape.direction};
    composer.sequence->add(composer.part.make_twiddle(four_step_twiddle), {}, work.places);
  };
  if (shape.direction == Direction::forward) {
    composer.add_step(composer.transform(composer.load, work), composer.load, work);
    add_twiddle();
    composer.add_copy(work, composer.store, shape.scale);
  } else {
    composer.add_copy(composer.load, work, shape.scale);
    add_twiddle();
    composer.add_step(composer.transform(work, composer.store), work, composer.store);
  }
}

}  // namespace hyfft::compose
