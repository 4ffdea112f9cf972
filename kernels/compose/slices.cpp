// Does a large step one slice after another, so that it needs only the scratch of one slice.
#include <algorithm>
#include <utility>

#include "kernels/compose/composer.hpp"

namespace hyfft::compose {
namespace {

constexpr Index most_slices = 16;

/// The slice's coordinates start at zero again.
TileOperand slice_of(const TileOperand& tile, int axis, Index lower, Index upper) {
  TileOperand slice{{tile.pieces.element, {}, tile.pieces.is_workspace}, {}};
  for (std::size_t i = 0; i < tile.places.size(); ++i) {
    Piece piece = tile.pieces.list[i];
    Coordinates corner = piece.box.lower;
    corner[axis] = std::max(corner[axis], lower);
    const Index skipped = tile.pieces.bytes_to(corner, piece);
    piece.box.lower[axis] = corner[axis] - lower;
    piece.box.upper[axis] = std::min(piece.box.upper[axis], upper) - lower;
    if (piece.box.extent(axis) <= 0) continue;
    slice.pieces.list.push_back(piece);
    slice.places.push_back(tile.places[i] + skipped);
  }
  return slice;
}

void add_slices(Composer& composer, int axis, Index slices, void (*add)(Composer&)) {
  const StepShape& shape = composer.shape;
  for (Index i = 0; i < slices; ++i) {
    const Index lower = shape.size[axis] * i / slices;
    const Index upper = shape.size[axis] * (i + 1) / slices;
    const TileOperand from = slice_of(composer.load, axis, lower, upper);
    const TileOperand to = slice_of(composer.store, axis, lower, upper);
    StepShape step = shape;
    step.size[axis] = upper - lower;
    step.load = from.pieces;
    step.store = to.pieces;
    if (axis == FourStepTwiddle::axis + 1) step.four_step_twiddle.first += lower;
    Composer inner(composer.part, step, composer.choice);
    add(inner);
    composer.sequence->add(std::move(inner.sequence), from.places, to.places);
  }
}

// A slice could split a narrow pair of reals. In place, a slice must not overwrite a later one.
bool can_slice(const StepShape& shape) {
  return !shape.stores_pairs() && (!shape.in_place || shape.lines_stay_put());
}

/// Whether its slices along that axis lie one after another in each piece, and do not interleave.
bool is_slowest(const Pieces& side, int axis) {
  return std::ranges::all_of(side.list, [&](const Piece& piece) {
    Block slice = piece.box;
    slice.upper[axis] = slice.lower[axis] + 1;
    return piece.box.extent(axis) == 1 ||
           span(nest_of(slice, piece.strides, piece.strides), &Loop::load_stride) <= piece.strides[axis];
  });
}

/// An axis along which the step is a few independent fields, each large enough to be worth kernels of its
/// own.
std::optional<int> axis_of_large_fields(const StepShape& shape, const KernelChoice& choice) {
  const Index fields = count_independent_fields(shape);
  const Index points = Block{{}, shape.size}.volume() / fields;
  if (fields > most_slices || points < choice.least_sliced_points / most_slices || !can_slice(shape))
    return std::nullopt;
  for (int axis = 0; axis < dimensions; ++axis) {
    if (independent_axes(shape.kinds)[axis] && shape.size[axis] > 1 && is_slowest(shape.load, axis) &&
        is_slowest(shape.store, axis)) {
      return axis;
    }
  }
  return std::nullopt;
}

}  // namespace

void add_through_scratch(Composer& composer) {
  StepShape step = composer.shape;
  const Block box = step.direction == Direction::backward ? step.field() : step.kept_spectrum();
  const Order order = order_of(step.store.largest());
  const TileOperand exact = composer.claim(composer.in_scratch(step.store.element, box, order));
  step.store = exact.pieces;
  composer.add_step(step, composer.load, exact);
  composer.add_copy(exact, composer.store, 1);
}

void add_in_slices(Composer& composer, void (*add)(Composer&)) {
  const StepShape& shape = composer.shape;
  if (shape.stores_pairs()) {  // a slice could split a narrow pair
    add_through_scratch(composer);
    return;
  }
  const Index wanted =
      std::min(Block{{}, shape.size}.volume() / composer.choice.least_sliced_points, most_slices);
  // The slowest axis that is thick enough, and else the thickest.
  const int axis = std::ranges::max(order_of(shape.load.largest()), {}, [&](int candidate) {
    return shape.axes[candidate] ? 0 : std::min(shape.size[candidate], wanted);
  });
  const Index slices = std::min(shape.size[axis], wanted);
  if (slices < 2 || !can_slice(shape)) {
    add(composer);
  } else {
    add_slices(composer, axis, slices, add);
  }
}

Index count_independent_fields(const StepShape& shape) {
  const Axes independent = independent_axes(shape.kinds);
  Index count = 1;
  for (int axis = 0; axis < dimensions; ++axis) count *= independent[axis] ? shape.size[axis] : 1;
  return count;
}

void add_unpaired(Composer& composer) {
  const StepShape& shape = composer.shape;
  if (const std::optional axis = axis_of_large_fields(shape, composer.choice)) {
    add_slices(composer, *axis, shape.size[*axis],
               [](Composer& field) { field.add_step(field.shape, field.load, field.store); });
  } else if (shape.axes.count() > 1) {
    add_axis_and_rest(composer, shape.halved);
  } else {
    add_in_slices(composer, add_real_as_complex);
  }
}

}  // namespace hyfft::compose
