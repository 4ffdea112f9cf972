#include "framework/planner/padding.hpp"

#include <algorithm>

#include "framework/planner/block.hpp"
#include "kernels/fft/plan/gpu_limits.hpp"

namespace hyfft::planner {
namespace {

/// What padding would do for the exchange on one side of a stage. Of two, the greater decides.
enum class PaddingEffect { nothing, aligns, harms };

bool fills_lines(Index elements, Element element) { return elements * size_of(element) % line_bytes == 0; }

Index round_up_to_lines(Index elements, Element element) {
  const Index per_line = line_bytes / size_of(element);
  return round_up(elements, per_line);
}

// Whether a kernel's warps run on from each row of the tile into the next. They do if it transforms neither
// of the two fastest axes, or if it transforms both and a thread block can hold a whole plane.
bool runs_across_rows(const Stage& cut, const Block& tile, const Order& order, Element element) {
  const auto [slowest_axis, plane_axis, column_axis, row_axis] = order;
  if (cut.axes[row_axis] != cut.axes[column_axis]) return false;
  return !cut.axes[row_axis] ||
         tile.extent(row_axis) * tile.extent(column_axis) * size_of(element) <= fft::GpuLimits{}.shared_bytes;
}

// Whether the step on a tile of the cut stage touches the array in aligned runs although it is dense.
bool is_aligned_when_dense(const Array& array, const Order& order, const Stage& cut, const Block& tile) {
  const auto [slowest_axis, plane_axis, column_axis, row_axis] = order;
  const Block overlap = intersect(array.box, tile);
  const auto has_aligned_stride = [&](int axis) {
    return overlap.extent(axis) == 1 || fills_lines(array.strides[axis], array.element);
  };
  const bool has_long_runs = overlap.extent(row_axis) == array.box.extent(row_axis) &&
                             runs_across_rows(cut, tile, order, array.element);
  return fills_lines(offset_of(overlap.lower, array.box, array.strides), array.element) &&
         has_aligned_stride(slowest_axis) && has_aligned_stride(plane_axis) &&
         (has_long_runs || has_aligned_stride(column_axis));
}

// `mine` and `theirs` are the distributions on the two sides of the exchange with `cut`.
PaddingEffect effect_of_padding(const Builder& builder, int part, const Order& order,
                                const Distribution& mine, const Stage& cut, const Distribution& theirs) {
  const Block& box = mine.boxes[builder.first_part() + part];
  const Array dense{.element = mine.element, .box = box, .strides = dense_strides(box, order)};
  const int row_axis = order.back();
  const bool adds_over_a_third =
      3 * round_up_to_lines(box.extent(row_axis), mine.element) > 4 * box.extent(row_axis);
  if (mine.line || theirs.line || adds_over_a_third) return PaddingEffect::harms;

  const Rank& rank = builder.rank();
  PaddingEffect effect = PaddingEffect::nothing;
  for (int other = 0; other < builder.machine().parts(); ++other) {
    if (intersect(box, theirs.boxes[other]).empty()) continue;
    if (!builder.is_mine(other) || rank.links[builder.local(other)][part] != Peer::store)
      return PaddingEffect::harms;
    if (rank.devices[builder.local(other)] == rank.devices[part]) continue;
    for (int chunk = 0; chunk < cut.chunks; ++chunk) {
      const Block tile = cut.tile(theirs, other, chunk);
      // A kernel's runs start where its tile's rows do.
      const bool can_align = fills_lines(tile.lower[row_axis] - box.lower[row_axis], mine.element);
      if (!intersect(box, tile).empty() && can_align && !is_aligned_when_dense(dense, order, cut, tile))
        effect = PaddingEffect::aligns;
    }
  }
  return effect;
}

}  // namespace

// A stage that works in place needs the same padding on both sides.
bool should_pad_rows(const Builder& builder, int part, const Stage& stage, const Stage* previous,
                     const Stage* next) {
  if (!builder.rank().may_pad_rows || builder.rank().devices.empty()) return false;
  const int number = builder.first_part() + part;
  // cuFFT takes small steps, and may need a padded array to be copied first.
  if (hull(stage.before.boxes[number], stage.after.boxes[number]).volume() < fewest_points_for_own_kernels)
    return false;
  PaddingEffect effect = PaddingEffect::nothing;
  if (previous != nullptr)
    effect = effect_of_padding(builder, part, stage.order, stage.before, *previous, previous->after);
  if (next != nullptr)
    effect =
        std::max(effect, effect_of_padding(builder, part, stage.order, stage.after, *next, next->before));
  return effect == PaddingEffect::aligns;
}

// The rows of a real array that is transformed in place are already as long as its spectrum's, and stay so.
Array with_padded_rows(Array array, const Order& order) {
  Block padded = array.box;
  const int row_axis = order.back();
  padded.upper[row_axis] =
      padded.lower[row_axis] + round_up_to_lines(array.strides[order[dimensions - 2]], array.element);
  array.strides = dense_strides(padded, order);
  return array;
}

}  // namespace hyfft::planner
