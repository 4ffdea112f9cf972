#include "kernels/compose/compose.hpp"

#include <utility>

#include "kernels/compose/composer.hpp"

namespace hyfft {
namespace {

// The axis to transform in a step of its own, if any. Cosines and sines must come while a real field is still
// real. Real columns, taken alone, need no transposing on a GPU. A pruned axis spares the later axes its
// dropped modes, and a padded one spares the earlier axes its zeros.
std::optional<int> axis_of_its_own(const StepShape& shape) {
  if (const std::optional axis = shape.trigonometric_axis()) return axis;
  const Pieces& field = shape.direction == Direction::forward ? shape.load : shape.store;
  const bool halves_columns = shape.halves() && order_of(field.largest()).back() != shape.halved;
  if (halves_columns && shape.axes.count() > 1) return shape.halved;
  if (!shape.prunes() && !shape.pads()) return std::nullopt;
  return shape.halves() ? shape.halved : shape.last_axis();
}

// At most of the odd lengths, cuFFT takes two real lines of its batch as one complex line, so that each
// spoils the other with its rounding errors or its NaN. It chooses the two itself. An even line needs no
// partner, since it is a complex one of half the length.
bool library_may_pair_fields(const Part& part, const StepShape& shape) {
  return part.device().kind == Device::Kind::cuda && shape.halves() && shape.size[shape.halved] % 2 == 1 &&
         compose::count_independent_fields(shape) > 1;
}

void break_up(compose::Composer& composer) {
  const StepShape& shape = composer.shape;
  if (!shape.multipliers.empty()) {
    add_convolution(composer);
  } else if (shape.axes.none()) {
    composer.add_copy(composer.load, composer.store, shape.scale);
  } else if (shape.four_step_twiddle.length != 0) {
    add_in_slices(composer, compose::add_with_twiddle);
  } else if (shape.pads() && shape.axes.count() == 1) {
    add_in_slices(composer, compose::add_padded);
  } else if (!shape.trigonometric_axis() && library_may_pair_fields(composer.part, shape)) {
    add_unpaired(composer);
  } else if (const std::optional axis = axis_of_its_own(shape); !axis) {
    // Narrow pieces may be most of a part's grid, which would need as much again in scratch.
    const bool needs_scratch = shape.has_narrow() && !shape.store.is_workspace && !shape.load.is_workspace;
    if (needs_scratch) {
      add_in_slices(composer, compose::add_library_calls);
    } else {
      add_library_calls(composer);
    }
  } else if (shape.axes.count() > 1) {
    add_axis_and_rest(composer, *axis);
  } else if (!shape.trigonometric_axis()) {
    add_in_slices(composer, compose::add_pruned);
  } else {
    // hyfft's own cosine and sine kernels treat all numbers as reals, which they cannot store in the narrow
    // format.
    add_in_slices(composer,
                  shape.store.has_narrow() ? compose::add_through_scratch : compose::add_cosines_or_sines);
  }
}

}  // namespace

std::unique_ptr<Kernel> make_step_kernel(const Part& part, const StepShape& shape,
                                         const KernelChoice& choice) {
  if (shape.axes.any()) {
    if (std::unique_ptr<Kernel> own = part.make_own(shape, choice)) return own;
    const std::optional call = compose::library_call(shape);
    if (call && !library_may_pair_fields(part, shape)) return part.make_transform(*call);
  }
  compose::Composer composer(part, shape, choice);
  break_up(composer);
  return std::move(composer.sequence);
}

std::unique_ptr<Kernel> make_copy_kernel(const Part& part, const CopyShape& shape,
                                         const std::vector<Conversion>& conversions) {
  auto sequence = std::make_unique<Sequence>();
  for (const Conversion conversion :
       {Conversion::narrows, Conversion::none, Conversion::widens, Conversion::stays_narrow}) {
    CopyShape alike{shape.element, shape.scale, {}, conversion};
    // A narrow complex number has the size of a real one, and a plain copy keeps its bits.
    if (conversion == Conversion::stays_narrow) alike = {real_of(shape.element)};
    std::vector<Sequence::Place> loads;
    std::vector<Sequence::Place> stores;
    for (std::size_t i = 0; i < shape.boxes.size(); ++i) {
      if (conversions[i] != conversion) continue;
      alike.boxes.push_back(shape.boxes[i]);
      loads.push_back(Sequence::load(i));
      stores.push_back(Sequence::store(i));
    }
    if (alike.boxes.size() == shape.boxes.size()) return part.make_copy(alike);
    if (!alike.boxes.empty()) sequence->add(part.make_copy(alike), std::move(loads), std::move(stores));
  }
  return sequence;
}

}  // namespace hyfft
