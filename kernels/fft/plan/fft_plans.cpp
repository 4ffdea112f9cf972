#include "kernels/fft/plan/fft_plans.hpp"

#include <algorithm>
#include <utility>

#include "kernels/fft/plan/fft_plan_builder.hpp"
#include "kernels/fft/plan/subarrays.hpp"

namespace hyfft::fft {
namespace {

constexpr Index longest_axis = 65536;
constexpr Index most_optional_scratch = Index{512} << 20;  // for one array, in bytes

// The contiguous axis, the one that shares a pass with it if any can, and the third.
AxisOrder order_axes(const StepShape& shape, const Piece& largest) {
  AxisOrder order{2, 1, 0};
  std::ranges::stable_sort(order, {},
                           [&](int axis) { return std::pair(shape.size[axis] == 1, largest.strides[axis]); });
  if (shape.axes[order[0]] && !shape.axes[order[1]] && shape.axes[order[2]] && shape.size[order[2]] > 1)
    std::swap(order[1], order[2]);
  return order;
}

// A cosine or sine transform along columns can treat a row of complex numbers as a row of twice as many
// reals.
std::optional<StepShape> with_real_rows(StepShape shape) {
  const int row_axis = order_axes(shape, spectrum_piece(shape))[0];
  if (shape.axes[row_axis]) return std::nullopt;
  shape.size[row_axis] *= 2;
  for (Pieces* side : {&shape.load, &shape.store}) {
    side->element = real_of(side->element);
    for (Piece& piece : side->list) {
      if (piece.strides[row_axis] != 1) return std::nullopt;
      piece.box.lower[row_axis] *= 2;
      piece.box.upper[row_axis] *= 2;
      piece.strides = padded_strides(piece.strides, row_axis);
    }
  }
  return shape;
}

bool is_supported(const StepShape& shape, const AxisOrder& order) {
  bool has_work = false;
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (shape.axes[axis] && shape.size[axis] > longest_axis) return false;
    has_work = has_work || (shape.axes[axis] && shape.size[axis] > 1);
  }
  if (shape.four_step_twiddle.length != 0 &&
      order != AxisOrder{FourStepTwiddle::axis + 1, FourStepTwiddle::axis, 0})
    return false;
  if (shape.halves() && shape.size[shape.halved] == 1) return false;
  if (shape.stores_pairs()) return false;
  if (shape.influence && shape.influence->interaction == Interaction::dispersion) return false;
  const bool needs_own_pass = shape.trigonometric_axis() || (shape.halves() && shape.halved != order[0]);
  return has_work && (!needs_own_pass || (shape.axes.count() == 1 && shape.multipliers.empty()));
}

class Ways {
 public:
  Ways(const StepShape& shape, const AxisOrder& order, const GpuLimits& gpu_limits)
      : shape_(shape), order_(order) {
    // A fused launch pays only where the cache cannot hold all planes, but does hold several.
    const Index bytes = shape.spectrum().volume() * size_of(shape.spectrum_element());
    const Coordinates& strides = spectrum_piece(shape).strides;
    const bool are_planes_slowest = shape.field().extent(order[2]) > 1 &&
                                    strides[order[2]] > std::max(strides[order[0]], strides[order[1]]) &&
                                    (shape.size[batch_axis] == 1 || strides[batch_axis] > 1);
    may_fuse_ = are_planes_slowest && bytes > gpu_limits.cache_bytes &&
                bytes / (shape.size[order[2]] * shape.size[batch_axis]) <= gpu_limits.cache_bytes / 8;
    constexpr Index run_bytes = 128;
    has_long_columns_ = shape.size[order[1]] * run_bytes > gpu_limits.shared_bytes / 2;
  }

  /// The ways in which the axis after the contiguous one has `factor` as its first factor. There may be none.
  [[nodiscard]] std::vector<Way> list(Index factor) const {
    const int axis = order_[1];
    const Index length = shape_.size[axis];
    const Group row = only(order_[0], order_[0], shape_.size[order_[0]]);
    const Group first = only(axis, axis, factor);
    const Group middle = only(rest, axis, length / factor);
    const Group outer = only(order_[2], order_[2], shape_.size[order_[2]]);
    const bool is_split = first.any() && middle.any();
    const bool is_plain = shape_.kinds[axis] == Kind::fourier && !shape_.is_halved(axis);
    if (length % factor != 0 || (factor > 1 && first.none()) || (is_split && !is_plain)) return {};

    std::vector<Way> ways;
    if (row.any() || factor == 1) {
      ways.push_back({{row | first}, {middle}, {outer}});
      if (middle.any() && outer.any()) ways.push_back({{row | first}, {middle | outer}});
      // With pruning, the second factor's pass has too little work to fill blocks that are sized for the
      // rows.
      if (may_fuse_ && row.any() && middle.any() && !(is_split && shape_.prunes()))
        ways.push_back({{row | first, middle}, {outer}});
    }
    if (is_split && has_long_columns_ && shape_.support[axis] == 0)
      ways.push_back({{row}, {first}, {middle}, {outer}});
    for (Way& way : ways) std::erase(way, Groups{Group()});
    return ways;
  }

 private:
  [[nodiscard]] Group only(int dimension, int axis, Index extent) const {
    return Group().set(dimension, shape_.axes[axis] && extent > 1);
  }

  const StepShape& shape_;
  AxisOrder order_;
  bool may_fuse_;
  bool has_long_columns_;
};

// The slowest axis may be the one that is split, since then a tile touches fewer pages. A transposed input
// may be transformed in its own order.
std::vector<AxisOrder> list_orders(const StepShape& shape, const AxisOrder& usual) {
  std::vector orders{usual};
  if (shape.four_step_twiddle.length != 0) return orders;
  if (std::ranges::all_of(usual, [&](int axis) { return shape.axes[axis] && shape.size[axis] > 1; }))
    orders.push_back({usual[0], usual[2], usual[1]});
  const AxisOrder of_load = order_axes(shape, shape.load.largest());
  if (of_load[0] != usual[0] && !shape.halves() && shape.axes.count() > 1) orders.push_back(of_load);
  return orders;
}

// The half spectrum's rows are seldom aligned, but in scratch they can be, at a small price in memory.
std::vector<Between> list_betweens(const StepShape& shape, bool is_scratch) {
  std::vector<Between> betweens{{is_scratch}};
  if (!shape.halves()) return betweens;
  const Index row_bytes = shape.kept_spectrum().extent(shape.halved) * size_of(shape.spectrum_element());
  for (Index alignment = line_bytes; alignment >= 32 && row_bytes % alignment != 0; alignment /= 2) {
    if (10 * (alignment - row_bytes % alignment) > row_bytes) continue;
    betweens.push_back({is_scratch, alignment});
    break;
  }
  return betweens;
}

void add_fft_plans(std::vector<FftPlan>& fft_plans, const StepShape& shape, const AxisOrder& order,
                   Between between, const Subarrays& subarrays, const GpuLimits& gpu_limits) {
  const Ways ways(shape, order, gpu_limits);
  for (Index factor = 1; factor <= shape.size[order[1]]; ++factor) {
    for (const Way& way : ways.list(factor)) {
      std::optional<FftPlan> fft_plan = follow(way, between, {shape, order, factor}, subarrays);
      if (fft_plan && (between.row_alignment == 1 || fft_plan->scratch_bytes > 0))
        fft_plans.push_back(std::move(*fft_plan));
    }
  }
}

}  // namespace

std::vector<FftPlan> list_fft_plans(const StepShape& shape, const GpuLimits& gpu_limits) {
  if (shape.trigonometric_axis() && !is_real(shape.load.element)) {
    const std::optional<StepShape> reals = with_real_rows(shape);
    return reals ? list_fft_plans(*reals, gpu_limits) : std::vector<FftPlan>{};
  }
  const AxisOrder usual = order_axes(shape, spectrum_piece(shape));
  if (!is_supported(shape, usual)) return {};
  Subarrays subarrays;
  for (auto* grid = subarrays.begin(); const Pieces& side : {shape.load, shape.result(0)}) {
    if (needs_subarrays(side)) {
      const std::optional<SubarrayGrid> cut = cut_into_subarrays(side);
      if (!cut) return {};
      *grid = std::make_shared<const SubarrayGrid>(*cut);
    }
    ++grid;
  }

  std::vector<FftPlan> fft_plans;
  for (const bool is_scratch : {false, true}) {
    // Scratch is a last resort, except in a convolution of moderate size, where it can save a pass.
    const bool is_moderate =
        shape.spectrum().volume() * size_of(shape.spectrum_element()) <= most_optional_scratch;
    const bool has_choice = !shape.multipliers.empty() && !shape.halves() && is_moderate;
    if (!fft_plans.empty() && !has_choice) break;
    for (const Between between : list_betweens(shape, is_scratch)) {
      for (const AxisOrder& order : list_orders(shape, usual))
        add_fft_plans(fft_plans, shape, order, between, subarrays, gpu_limits);
    }
  }
  return fft_plans;
}

}  // namespace hyfft::fft
