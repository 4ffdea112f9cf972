// A convolution as a forward step, and then a product and a backward step for each multiplier.
#include "kernels/compose/composer.hpp"

namespace hyfft::compose {
namespace {

TileOperand output_of(const Composer& composer, std::size_t index) {
  const Pieces pieces = composer.shape.result(index);
  const auto first = composer.store.places.begin() + static_cast<Index>(index * pieces.list.size());
  return {pieces, {first, first + std::ssize(pieces.list)}};
}

/// Returns the output itself if it is laid out as its multiplier is, and else scratch.
TileOperand place_for_product(const Composer& composer, std::size_t index) {
  const StepShape& shape = composer.shape;
  TileOperand output = output_of(composer, index);
  const Block modes = shape.kept_spectrum();
  const bool has_room = output.pieces.is_workspace && !shape.halves() && !shape.prunes() && !shape.pads();
  if (has_room && is_dense(modes, output.strides(), shape.order)) return output;
  return composer.in_scratch(shape.spectrum_element(), modes, shape.order);
}

void add_transform(Composer& composer, Direction direction, const TileOperand& from, const TileOperand& to) {
  StepShape step = composer.transform(from, to);
  step.direction = direction;
  step.kept = composer.shape.kept;
  step.support = composer.shape.support;
  composer.add_step(step, from, to);
}

void add_product(Composer& composer, std::size_t index, const TileOperand& spectrum,
                 const TileOperand& product) {
  const StepShape& shape = composer.shape;
  const Block modes = shape.kept_spectrum();
  const Sequence::Place table = Sequence::load(shape.load.list.size() + index);
  if (shape.influence) {
    composer.sequence->add(
        composer.part.make_solve({shape.spectrum_element(), modes, shape.order, *shape.influence}), {table},
        product.places);
    return;
  }
  const MultiplyShape multiply{.spectrum = shape.spectrum_element(),
                               .table = shape.multipliers[index],
                               .count = modes.volume(),
                               .scale = shape.scale,
                               .batch = modes.extent(batch_axis),
                               .batch_stride = dense_strides(modes, shape.order)[batch_axis]};
  composer.sequence->add(composer.part.make_multiply(multiply), {spectrum.places[0], table}, product.places);
}

}  // namespace

// The first multiplier comes last, so that its product can take the place of the spectrum.
void add_convolution(Composer& composer) {
  const StepShape& shape = composer.shape;
  const TileOperand spectrum = composer.claim(place_for_product(composer, 0));
  add_transform(composer, Direction::forward, composer.load, spectrum);

  std::optional<TileOperand> spare;
  for (std::size_t i = shape.multipliers.size(); i-- > 0;) {
    TileOperand product = i == 0 ? spectrum : place_for_product(composer, i);
    if (i > 0 && product.is_scratch()) {
      if (!spare) spare = composer.claim(product);
      product = *spare;
    }
    add_product(composer, i, spectrum, product);
    add_transform(composer, Direction::backward, product, output_of(composer, i));
  }
}

}  // namespace hyfft::compose
