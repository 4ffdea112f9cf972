// A plain Fourier transform as a library's calls, with the fewest copies that gather, scatter and scale.
#include <algorithm>
#include <utility>

#include "kernels/compose/composer.hpp"

namespace hyfft::compose {
namespace {

Block box_of(const StepShape& shape, Element element) {
  return is_real(element) ? Block{{}, shape.size} : shape.spectrum();
}

/// Laid out so that a library can transform it.
TileOperand in_scratch(const Composer& composer, Element element) {
  const StepShape& shape = composer.shape;
  Order order = order_for(shape.axes);
  if (shape.halves())
    std::ranges::sort(order, {}, [&](int axis) {
      return std::tuple(shape.axes[axis], axis == shape.halved, axis < grid_axes, axis);
    });
  return composer.in_scratch(element, box_of(shape, element), order);
}

/// The memory of `work` as a tile of such elements, if it may be overwritten and is large enough.
std::optional<TileOperand> seen_as(const StepShape& shape, Element element, const TileOperand& work) {
  if (!work.pieces.is_workspace) return std::nullopt;
  if (work.pieces.element == element) return work;
  if (!is_real(element)) return std::nullopt;
  return TileOperand::workspace(
      element, {box_of(shape, element), padded_strides(work.strides(), shape.halved)}, work.places[0]);
}

// A complex-to-real transform that must keep its input needs scratch. Transforming one axis into the scratch
// can often take the place of the copy.
bool try_first_axis_into_scratch(Composer& composer) {
  const StepShape& shape = composer.shape;
  if (!is_real(shape.store.element) || shape.load.is_workspace || shape.axes.count() < 2) return false;
  int first = 0;
  while (!shape.axes[first] || first == shape.halved) ++first;
  const TileOperand work = in_scratch(composer, shape.load.element);
  StepShape way_in = composer.transform(composer.load, work);
  way_in.size = shape.spectrum().upper;
  way_in.axes = Axes().set(first);
  if (!library_call(way_in)) return false;

  StepShape rest = composer.transform(work, composer.store);
  rest.axes.reset(first);
  rest.scale = shape.scale;
  composer.claim(work);
  composer.add_step(way_in, composer.load, work);
  composer.add_step(rest, work, composer.store);
  return true;
}

bool try_gathering(Composer& composer, const std::optional<TileOperand>& work) {
  if (!work || !library_call(composer.transform(*work, composer.store))) return false;
  composer.claim(*work);
  composer.add_copy(composer.load, *work, composer.shape.scale);
  composer.add_step(composer.transform(*work, composer.store), *work, composer.store);
  return true;
}

bool try_scattering(Composer& composer, const std::optional<TileOperand>& work) {
  if (!work || !library_call(composer.transform(composer.load, *work))) return false;
  composer.claim(*work);
  composer.add_step(composer.transform(composer.load, *work), composer.load, *work);
  composer.add_copy(*work, composer.store, composer.shape.scale);
  return true;
}

// Memory that the step has anyway is tried before scratch.
bool try_one_copy(Composer& composer) {
  const StepShape& shape = composer.shape;
  if (try_scattering(composer, composer.store)) return true;
  if (!shape.in_place && (try_gathering(composer, seen_as(shape, shape.load.element, composer.store)) ||
                          try_scattering(composer, seen_as(shape, shape.store.element, composer.load)))) {
    return true;
  }
  return try_scattering(composer, in_scratch(composer, shape.store.element)) ||
         try_gathering(composer, in_scratch(composer, shape.load.element));
}

// A library can always transform a dense array in place.
void add_two_copies(Composer& composer) {
  const StepShape& shape = composer.shape;
  const TileOperand work = composer.claim(in_scratch(composer, complex_of(shape.load.element)));
  const TileOperand before = seen_as(shape, shape.load.element, work).value();
  const TileOperand after = seen_as(shape, shape.store.element, work).value();
  composer.add_copy(composer.load, before, 1);
  composer.add_step(composer.transform(before, after), before, after);
  composer.add_copy(after, composer.store, shape.scale);
}

}  // namespace

std::optional<TransformShape> library_call(const StepShape& shape) {
  if (shape.scale != 1 || shape.has_narrow() || !shape.is_plain_fourier()) return std::nullopt;
  // A library works in its store, and a complex-to-real transform in its load too.
  if (shape.load.list.size() > 1 || !shape.store.is_workspace ||
      (is_real(shape.store.element) && !shape.load.is_workspace)) {
    return std::nullopt;
  }
  TransformShape call{.load = shape.load.element,
                      .store = shape.store.element,
                      .direction = shape.direction,
                      .in_place = shape.in_place};
  const Nest loops = nest_of({{}, shape.size}, shape.load.list[0].strides, shape.store.list[0].strides);
  Nest others;
  for (int axis = 0; axis < dimensions; ++axis) {
    if (!shape.is_halved(axis)) (shape.axes[axis] ? call.axes : others).push_back(loops[axis]);
  }
  if (shape.halves()) call.axes.push_back(loops[shape.halved]);
  return as_library_call(call, others);
}

void add_library_calls(Composer& composer) {
  if (!try_first_axis_into_scratch(composer) && !try_one_copy(composer)) add_two_copies(composer);
}

}  // namespace hyfft::compose
