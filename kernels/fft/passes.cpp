#include "kernels/fft/passes.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "kernels/fft/cost.hpp"

namespace hyfft::fft {

namespace {

constexpr Index longest_axis = 4096;
constexpr Index most_elements = (Index{1} << 31) - 1;  // lanes and blocks are counted in 32 bits

Loop reversed(const Loop& loop) { return {loop.extent, loop.store_stride, loop.load_stride}; }
Loop in_place(const Loop& loop) { return {loop.extent, loop.store_stride, loop.store_stride}; }

/// Plans complex to complex, or real to complex. Strides count complex numbers, or pairs of reals.
class Cutter {
 public:
  Cutter(Nest axes, const Loop& batch, bool is_in_place, const Costs& costs)
      : axes_(std::move(axes)), others_{batch}, is_in_place_(is_in_place), costs_(costs) {}

  /// None if the contiguous loop is not the same on both sides.
  std::vector<TileShape> cut() {
    if (axes_.back().store_stride == 1 && axes_.back().load_stride == 1) cut_rows();
    while (!axes_.empty()) {
      if (!cut_columns()) return {};
    }
    return tiles_;
  }

 private:
  Loop take_axis() {
    const Loop axis = axes_.back();
    axes_.pop_back();
    return axis;
  }

  // How much of the next axis goes with rows of that length: all, a factor of it, or 1.
  Index choose_factor(Index row) {
    if (axes_.empty()) return 1;
    const Index length = axes_.back().extent;
    const Index last = axes_.size() > 1 ? axes_.front().extent : 1;
    std::tuple best{std::numeric_limits<double>::infinity(), Index{1}, false};
    for (Index factor = 1; factor <= length; ++factor) {
      // A proper factor moves rows to other tiles' places, which it cannot do in place.
      if (length % factor != 0 || (is_in_place_ && factor != 1 && factor != length)) continue;
      const Index rest = length / factor;
      const double rows = costs_.of_rows(row, factor);
      const Index run = factor * (row + (costs_.is_real ? 1 : 0));
      best = std::min(best, {rows + costs_.of_columns(run, rest, 1) + costs_.of_columns(run * rest, last, 1),
                             factor, false});
      if (rest > 1 && last > 1)
        best = std::min(best, {rows + costs_.of_columns(run, rest, last), factor, true});
    }
    joins_ = std::get<bool>(best);
    return std::get<Index>(best);
  }

  // The contiguous axis and, of the next one's length P * Q, the factor P. Point i * Q + j goes in as i, and
  // frequency k comes out in row k + P * j: where the pass over j finds it, and leaves frequencies in order.
  void cut_rows() {
    Loop row = take_axis();
    if (costs_.is_real) row.extent /= 2;
    TileShape tile{costs_.is_real ? real_to_complex : complex_to_complex, costs_.real_bytes, {row}};
    Nest done{{row.extent + (costs_.is_real ? 1 : 0), 1, 1}};
    Nest split;
    if (const Index factor = choose_factor(row.extent); factor > 1) {
      const Loop axis = take_axis();
      const Index rest = axis.extent / factor;
      tile.spans[1] = {factor, axis.load_stride * rest, axis.store_stride};
      done.push_back(tile.spans[1]);
      if (rest > 1) split.push_back({rest, axis.load_stride, axis.store_stride * factor});
    }
    tile.is_split = !split.empty();
    tile.loops = remaining_loops();
    tile.loops.insert(tile.loops.begin(), split.begin(), split.end());
    if (!tile.is_split && !tile.loops.empty()) {
      add_lanes(tile, 2, costs_.row_lanes(row.extent * tile.spans[1].extent));
    }
    axes_.insert(axes_.end(), split.begin(), split.end());
    finish(tile, done);
  }

  // One axis or two, across lanes of the contiguous loop.
  bool cut_columns() {
    Nest done{take_axis()};
    if (std::exchange(joins_, false) && !axes_.empty()) done.push_back(take_axis());
    TileShape tile{
        complex_to_complex, costs_.real_bytes, {Loop{}, done[0], done.size() > 1 ? done[1] : Loop{}}};
    tile.loops = remaining_loops();
    if (tile.loops.empty() || tile.loops[0].load_stride != 1 || tile.loops[0].store_stride != 1) return false;
    add_lanes(tile, 0, costs_.column_lanes(tile.spans[1].extent, tile.spans[2].extent));
    finish(tile, done);
    return true;
  }

  static void add_lanes(TileShape& tile, int span, Index lanes) {
    tile.lane_span = span;
    tile.spans[span] = tile.loops[0];
    tile.spans[span].extent = std::min(lanes, tile.loops[0].extent);
  }

  /// The fastest first.
  [[nodiscard]] Nest remaining_loops() const {
    Nest loops = others_;
    loops.insert(loops.end(), axes_.begin(), axes_.end());
    loops = simplify(loops);
    std::ranges::reverse(loops);
    return loops;
  }

  void finish(const TileShape& tile, const Nest& done) {
    tiles_.push_back(tile);
    others_.insert(others_.end(), done.begin(), done.end());
    for (Nest* loops : {&axes_, &others_}) std::ranges::transform(*loops, loops->begin(), in_place);
  }

  Nest axes_;    // still to be transformed
  Nest others_;  // the batch, and what is done
  bool is_in_place_;
  Costs costs_;
  bool joins_ = false;  // the next two axes share a pass
  std::vector<TileShape> tiles_;
};

bool can_be_indexed(const TileShape& tile) {
  Index reach = 0;
  for (const Loop& span : tile.spans)
    reach += (span.extent - 1) * std::max(span.load_stride, span.store_stride);
  return tile.loops.size() <= 3 && reach < most_elements;
}

bool is_supported(const TransformShape& shape) {
  const auto is_short = [](const Loop& axis) {
    return axis.extent > 1 && axis.extent <= longest_axis && is_smooth(axis.extent);
  };
  if (!std::ranges::all_of(shape.axes, is_short) || volume(shape.axes) * shape.batch.extent > most_elements)
    return false;
  if (shape.load == shape.store) return true;
  // Reals are moved in pairs.
  const auto stride = is_real(shape.load) ? &Loop::load_stride : &Loop::store_stride;
  const auto keeps_pairs = [&](const Loop& loop) { return loop.extent == 1 || loop.*stride % 2 == 0; };
  const Index row = shape.axes.back().extent;
  return row % 2 == 0 && row > 2 && keeps_pairs(shape.batch) &&
         std::all_of(shape.axes.begin(), shape.axes.end() - 1, keeps_pairs);
}

}  // namespace

std::vector<Pass> plan_passes(const TransformShape& shape, Index shared_bytes) {
  if (!is_supported(shape)) return {};
  // Complex to real is real to complex, reversed.
  const bool is_reversed = is_real(shape.store);
  const bool halves = shape.load != shape.store;
  const auto in_pairs = [&](Loop loop) {
    if (is_reversed) loop = reversed(loop);
    return Loop{loop.extent, loop.load_stride / (halves ? 2 : 1), loop.store_stride};
  };
  Nest axes = shape.axes;
  std::ranges::transform(axes, axes.begin(), in_pairs);
  if (halves) axes.back().load_stride = 1;
  const auto real_bytes = static_cast<int>(size_of(real_of(shape.load)));
  const Costs costs{real_bytes, halves, volume(axes) * shape.batch.extent / (halves ? 2 : 1), shared_bytes};
  std::vector<TileShape> tiles = Cutter(axes, in_pairs(shape.batch), shape.in_place, costs).cut();

  std::vector<Pass> passes;
  for (TileShape& tile : tiles) {
    if (!can_be_indexed(tile)) return {};
    if (is_reversed) {
      if (tile.kind == real_to_complex) tile.kind = complex_to_real;
      std::ranges::transform(tile.spans, tile.spans.begin(), reversed);
      std::ranges::transform(tile.loops, tile.loops.begin(), reversed);
    }
    passes.push_back(make_pass(tile, shape.direction == Direction::forward ? 1 : -1, shared_bytes));
    if (passes.back().shared_bytes() + reserved_shared_bytes > shared_bytes) return {};
  }
  if (is_reversed) std::ranges::reverse(passes);
  return passes;
}

}  // namespace hyfft::fft
