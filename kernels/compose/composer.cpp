#include "kernels/compose/composer.hpp"

#include <utility>

#include "kernels/compose/compose.hpp"

namespace hyfft::compose {

TileOperand TileOperand::workspace(Element element, const Piece& piece, const Sequence::Place& place) {
  TileOperand tile;
  tile.pieces.element = element;
  tile.pieces.list.push_back(piece);
  tile.pieces.is_workspace = true;
  tile.places.push_back(place);
  return tile;
}

Composer::Composer(const Part& on, const StepShape& step, const KernelChoice& chosen)
    : part(on), shape(step), choice(chosen), load{step.load, {}}, store{step.store, {}} {
  for (std::size_t i = 0; i < step.load.list.size(); ++i) load.places.push_back(Sequence::load(i));
  for (std::size_t i = 0; i < step.store.list.size(); ++i) store.places.push_back(Sequence::store(i));
}

TileOperand Composer::in_scratch(Element element, const Block& box, const Order& order) const {
  return TileOperand::workspace(element, {box, dense_strides(box, order)}, sequence->unreserved());
}

TileOperand Composer::claim(TileOperand tile) {
  if (tile.is_scratch()) sequence->reserve(tile.bytes());
  return tile;
}

StepShape Composer::transform(const TileOperand& from, const TileOperand& to) const {
  const bool are_both_ends = from.places[0] == load.places[0] && to.places[0] == store.places[0];
  return {.size = shape.size,
          .axes = shape.axes,
          .direction = shape.direction,
          .load = from.pieces,
          .store = to.pieces,
          .in_place = from.places == to.places || (are_both_ends && shape.in_place),
          .kinds = shape.kinds,
          .halved = shape.halved};
}

void Composer::add_step(const StepShape& step, const TileOperand& from, const TileOperand& to) {
  sequence->add(make_step_kernel(part, step, choice), from.places, to.places);
}

void Composer::add_copy(const TileOperand& from, const TileOperand& to, double scale) {
  CopyShape copy{from.pieces.element, scale};
  std::vector<Conversion> conversions;
  std::vector<Sequence::Place> loads;
  std::vector<Sequence::Place> stores;
  for (std::size_t i = 0; i < from.places.size(); ++i) {
    for (std::size_t j = 0; j < to.places.size(); ++j) {
      const Piece& source = from.pieces.list[i];
      const Piece& target = to.pieces.list[j];
      const Block box = intersect(source.box, target.box);
      if (box.empty()) continue;
      copy.boxes.push_back(nest_of(box, source.strides, target.strides));
      conversions.push_back(conversion_between(source.is_narrow, target.is_narrow));
      loads.push_back(from.places[i] + from.pieces.bytes_to(box.lower, source));
      stores.push_back(to.places[j] + to.pieces.bytes_to(box.lower, target));
    }
  }
  sequence->add(make_copy_kernel(part, copy, conversions), std::move(loads), std::move(stores));
}

}  // namespace hyfft::compose
