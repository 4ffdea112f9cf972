#include "kernels/compose.hpp"

#include <optional>
#include <utility>
#include <vector>

#include "kernels/sequence.hpp"

namespace hyfft {
namespace {

using Place = Sequence::Place;

/// All of a tile, and where each of its pieces is.
struct Tile {
  Pieces pieces;
  std::vector<Place> places;

  [[nodiscard]] const Coordinates& strides() const { return pieces.list.front().strides; }
  [[nodiscard]] Index bytes() const { return pieces.list.front().box.volume() * size_of(pieces.element); }
};

Tile workspace(Element element, const Piece& piece, const Place& place) {
  Tile tile;
  tile.pieces.element = element;
  tile.pieces.list.push_back(piece);
  tile.pieces.is_workspace = true;
  tile.places.push_back(place);
  return tile;
}

/// Nothing unless one call of an FFT library does all of the step.
std::optional<TransformShape> library_call(const StepShape& shape) {
  // A library works in its store, and a complex-to-real transform in its load too.
  if (shape.scale != 1 || shape.prunes() || shape.load.list.size() > 1 || !shape.store.is_workspace ||
      (is_real(shape.store.element) && !shape.load.is_workspace)) {
    return std::nullopt;
  }
  TransformShape call{.load = shape.load.element,
                      .store = shape.store.element,
                      .direction = shape.direction,
                      .in_place = shape.in_place};
  Nest others;
  for (int axis = 0; axis < dimensions; ++axis) {
    (shape.axes[axis] ? call.axes : others)
        .push_back({shape.size[axis], shape.load.list[0].strides[axis], shape.store.list[0].strides[axis]});
  }
  return as_library_call(call, others);
}

/// Breaks a step that no single kernel does into simpler ones.
class Composer {
 public:
  Composer(const Part& part, const StepShape& shape, const KernelChoice& choice)
      : part_(part), shape_(shape), choice_(choice), load_{shape.load, {}}, store_{shape.store, {}} {
    for (std::size_t i = 0; i < shape.load.list.size(); ++i) load_.places.push_back(Sequence::load(i));
    for (std::size_t i = 0; i < shape.store.list.size(); ++i) store_.places.push_back(Sequence::store(i));
  }

  std::unique_ptr<Kernel> compose() {
    if (!shape_.multipliers.empty()) {
      add_convolution();
    } else if (shape_.prunes()) {
      shape_.direction == Direction::forward ? add_pruning() : add_padding();
    } else if (shape_.axes.none()) {
      add_copy(load_, store_, shape_.scale);
    } else if (!try_first_axis_into_scratch() && !try_one_copy()) {
      add_two_copies();
    }
    return std::move(sequence_);
  }

 private:
  // A complex-to-real transform that must keep its load needs scratch, but the way there can often transform
  // an axis for nothing.
  bool try_first_axis_into_scratch() {
    if (!is_real(shape_.store.element) || shape_.load.is_workspace || shape_.axes.count() < 2) return false;
    const Axes first = Axes().set(shape_.axes[0] ? 0 : 1);
    const Tile work = in_scratch(shape_.load.element);
    StepShape way_in = transform(load_, work);
    way_in.size = shape_.spectrum().upper;
    way_in.axes = first;
    if (!library_call(way_in)) return false;

    StepShape rest = transform(work, store_);
    rest.axes &= ~first;
    rest.scale = shape_.scale;
    claim(work);
    add_step(way_in, load_, work);
    add_step(rest, work, store_);
    return true;
  }

  // The copy gathers or scatters, and scales. Memory that the step has anyway is tried before scratch.
  bool try_one_copy() {
    if (try_scattering(store_)) return true;
    if (!shape_.in_place && (try_gathering(seen_as(shape_.load.element, store_)) ||
                             try_scattering(seen_as(shape_.store.element, load_)))) {
      return true;
    }
    return try_scattering(in_scratch(shape_.store.element)) || try_gathering(in_scratch(shape_.load.element));
  }

  bool try_gathering(const std::optional<Tile>& work) {
    if (!work || !library_call(transform(*work, store_))) return false;
    claim(*work);
    add_copy(load_, *work, shape_.scale);
    add_step(transform(*work, store_), *work, store_);
    return true;
  }

  bool try_scattering(const std::optional<Tile>& work) {
    if (!work || !library_call(transform(load_, *work))) return false;
    claim(*work);
    add_step(transform(load_, *work), load_, *work);
    add_copy(*work, store_, shape_.scale);
    return true;
  }

  // A library can always transform a dense array in place.
  void add_two_copies() {
    const Tile work = in_scratch(complex_of(shape_.load.element));
    const Tile before = seen_as(shape_.load.element, work).value();
    const Tile after = seen_as(shape_.store.element, work).value();
    claim(work);
    add_copy(load_, before, 1);
    add_step(transform(before, after), before, after);
    add_copy(after, store_, shape_.scale);
  }

  void add_pruning() {
    const bool works_in_load = load_.pieces.is_workspace && !shape_.halves() && !shape_.in_place;
    const Tile all = works_in_load ? load_ : in_scratch(shape_.store.element);
    claim(all);
    add_step(transform(load_, all), load_, all);
    add_copy(kept_modes_of(all), store_, shape_.scale);
  }

  void add_padding() {
    const Tile all = in_scratch(shape_.load.element);
    claim(all);
    sequence_->add(part_.make_transfer(all.bytes()), {}, all.places);
    add_copy(load_, kept_modes_of(all), shape_.scale);
    add_step(transform(all, store_), all, store_);
  }

  /// The corners of a whole spectrum, as the pieces of a pruned one.
  [[nodiscard]] Tile kept_modes_of(const Tile& all) const {
    Tile kept = all;
    kept.pieces.list[0].box = shape_.kept_spectrum();
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (shape_.kept[axis] < 2 || (axis == halved_axis && shape_.halves())) continue;
      const Index negatives = shape_.kept[axis] / 2;
      const Index bytes = (shape_.size[axis] - negatives) * all.strides()[axis] * size_of(all.pieces.element);
      for (std::size_t i = 0, count = kept.places.size(); i < count; ++i) {
        Piece negative = kept.pieces.list[i];
        negative.box.lower[axis] = kept.pieces.list[i].box.upper[axis] = shape_.kept[axis] - negatives;
        kept.pieces.list.push_back(negative);
        kept.places.push_back(kept.places[i] + bytes);
      }
    }
    return kept;
  }

  // The first multiplier comes last, so that its product can take the place of the spectrum.
  void add_convolution() {
    const Tile spectrum = place_for_product(0);
    StepShape forward = transform(load_, spectrum);
    forward.direction = Direction::forward;
    forward.kept = shape_.kept;
    claim(spectrum);
    add_step(forward, load_, spectrum);

    const Block modes = shape_.kept_spectrum();
    std::optional<Tile> spare;
    for (std::size_t i = shape_.multipliers.size(); i-- > 0;) {
      Tile product = i == 0 ? spectrum : place_for_product(i);
      if (i > 0 && is_scratch(product)) {
        if (!spare) claim(spare.emplace(product));
        product = *spare;
      }
      sequence_->add(
          part_.make_multiply({shape_.multipliers[i], modes.volume(), shape_.scale, modes.extent(batch_axis),
                               dense_strides(modes, shape_.order)[batch_axis]}),
          {spectrum.places[0], Sequence::load(1 + i)}, product.places);
      StepShape backward = transform(product, output(i));
      backward.direction = Direction::backward;
      backward.kept = shape_.kept;
      add_step(backward, product, output(i));
    }
  }

  [[nodiscard]] Tile output(std::size_t index) const {
    return workspace(shape_.store.element, shape_.store.list[index], store_.places[index]);
  }

  /// The output itself, if it lies as its multiplier does.
  [[nodiscard]] Tile place_for_product(std::size_t index) const {
    Tile own = output(index);
    const Block modes = shape_.kept_spectrum();
    if (!shape_.halves() && !shape_.prunes() && is_dense(modes, own.strides(), shape_.order)) return own;
    return workspace(complex_of(shape_.store.element), {modes, dense_strides(modes, shape_.order)},
                     sequence_->unreserved());
  }

  [[nodiscard]] Block box_of(Element element) const {
    return is_real(element) ? Block{{}, shape_.size} : shape_.spectrum();
  }

  /// A dense array in the scratch that comes next. It is the sequence's only once it is claimed.
  [[nodiscard]] Tile in_scratch(Element element) const {
    return workspace(element, {box_of(element), dense_strides(box_of(element), order_for(shape_.axes))},
                     sequence_->unreserved());
  }

  static bool is_scratch(const Tile& tile) { return tile.places[0].base == Place::Base::scratch; }
  void claim(const Tile& tile) {
    if (is_scratch(tile)) sequence_->reserve(tile.bytes());
  }

  /// The memory of `work` with the tile in it as such elements, if it may be used and has the room.
  [[nodiscard]] std::optional<Tile> seen_as(Element element, const Tile& work) const {
    if (!work.pieces.is_workspace) return std::nullopt;
    if (work.pieces.element == element) return work;
    if (!is_real(element)) return std::nullopt;
    return workspace(element, {box_of(element), padded_strides(work.strides())}, work.places[0]);
  }

  /// The step's transform, unscaled, between other arrays.
  [[nodiscard]] StepShape transform(const Tile& from, const Tile& to) const {
    const bool are_both_ends = from.places[0] == load_.places[0] && to.places[0] == store_.places[0];
    return {.size = shape_.size,
            .axes = shape_.axes,
            .direction = shape_.direction,
            .load = from.pieces,
            .store = to.pieces,
            .in_place = from.places == to.places || (are_both_ends && shape_.in_place)};
  }

  void add_step(const StepShape& step, const Tile& from, const Tile& to) {
    sequence_->add(make_step_kernel(part_, step, choice_), from.places, to.places);
  }

  void add_copy(const Tile& from, const Tile& to, double scale) {
    CopyShape copy{from.pieces.element, scale};
    std::vector<Place> loads;
    std::vector<Place> stores;
    for (std::size_t i = 0; i < from.places.size(); ++i) {
      for (std::size_t j = 0; j < to.places.size(); ++j) {
        const Piece& source = from.pieces.list[i];
        const Piece& target = to.pieces.list[j];
        const Block box = intersect(source.box, target.box);
        if (box.empty()) continue;
        copy.boxes.push_back(nest_of(box, source.strides, target.strides));
        loads.push_back(from.places[i] +
                        offset_of(box.lower, source.box, source.strides) * size_of(copy.element));
        stores.push_back(to.places[j] +
                         offset_of(box.lower, target.box, target.strides) * size_of(copy.element));
      }
    }
    sequence_->add(part_.make_copy(copy), std::move(loads), std::move(stores));
  }

  const Part& part_;
  const StepShape& shape_;
  const KernelChoice& choice_;
  Tile load_;
  Tile store_;
  std::unique_ptr<Sequence> sequence_ = std::make_unique<Sequence>();
};

}  // namespace

std::unique_ptr<Kernel> make_step_kernel(const Part& part, const StepShape& shape,
                                         const KernelChoice& choice) {
  if (shape.axes.any()) {
    if (std::unique_ptr<Kernel> own = part.make_own(shape, choice)) return own;
    const std::optional call = shape.multipliers.empty() ? library_call(shape) : std::nullopt;
    if (call) return part.make_transform(*call);
  }
  return Composer(part, shape, choice).compose();
}

}  // namespace hyfft
