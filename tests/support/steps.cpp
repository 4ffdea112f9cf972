#include "tests/support/steps.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <random>
#include <stdexcept>
#include <utility>

#include "kernels/fft/plan/choice.hpp"

namespace hyfft::test {
namespace {

class Draw {
 public:
  explicit Draw(int seed) : random_(seed) {}

  Index below(std::size_t bound) { return static_cast<Index>(random_() % bound); }
  bool one_in(std::size_t chances) { return below(chances) == 0; }

  StepShape shape() {
    const Element complex = one_in(2) ? Element::complex32 : Element::complex64;
    const Element field = one_in(2) ? real_of(complex) : complex;
    StepShape shape{.size = {1, 1, 1, 1}, .load = {field}, .store = {field}, .scale = one_in(2) ? 1 : 0.3};
    for (int axis = 0; axis < grid_axes; ++axis) {
      while (!fft::is_smooth(shape.size[axis] = 1 + below(one_in(4) ? 80 : 24))) continue;
    }
    shape.size[batch_axis] = one_in(4) ? 2 : 1;
    if (!is_real(field) && one_in(6)) {
      const Index first = below(100);
      shape.axes.set(FourStepTwiddle::axis);
      shape.four_step_twiddle = {shape.size[1] * (first + shape.size[2] + below(1 << 20)), first};
    } else if (one_in(8)) {
      choose_solve(shape);
    } else {
      choose_transforms(shape);
    }
    if (shape.multipliers.empty()) {
      shape.direction = one_in(2) ? Direction::forward : Direction::backward;
      (shape.direction == Direction::forward ? shape.store : shape.load).element = shape.spectrum_element();
    }
    constexpr std::array orders{c_order, c_order, Order{3, 1, 0, 2}, Order{3, 2, 1, 0}};
    shape.order = orders[below(orders.size())];
    shape.in_place = one_in(4);
    for (Pieces* side : {&shape.load, &shape.store}) lay_out(*side, shape);
    if (!shape.multipliers.empty() && !is_paired(field) && one_in(3)) split_by_format(shape);
    const std::vector<Piece> result = shape.store.list;
    for (std::size_t i = 1; i < shape.multipliers.size(); ++i)
      shape.store.list.insert(shape.store.list.end(), result.begin(), result.end());
    return shape;
  }

 private:
  void choose_transforms(StepShape& shape) {
    const bool has_kinds = one_in(3);
    const bool is_sparse = one_in(3);
    shape.halved = one_in(4) ? static_cast<int>(below(grid_axes)) : grid_axes - 1;
    for (int axis = 0; axis < grid_axes; ++axis) {
      shape.axes[axis] = is_sparse ? one_in(3) : !one_in(4);
      if (has_kinds && !one_in(4)) shape.kinds[axis] = static_cast<Kind>(below(static_cast<int>(Kind::none)));
      if (shape.kinds[axis] == Kind::dct1) ++shape.size[axis];
    }
    if (shape.axes.none()) shape.axes.set(shape.halved);
    for (int axis = 0; axis < grid_axes && is_real(shape.load.element); ++axis) {
      if (shape.axes[axis] && shape.kinds[axis] == Kind::fourier && !shape.halves()) shape.halved = axis;
    }
    const bool prunes = one_in(3);
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (prunes && shape.axes[axis]) shape.kept[axis] = below(shape.spectrum().extent(axis));
    }
    for (Index i = one_in(3) ? 1 + below(3) : 0; i > 0; --i)
      shape.multipliers.push_back(one_in(2) ? shape.spectrum_element() : real_of(shape.load.element));
  }

  void choose_solve(StepShape& shape) {
    shape.scale = 1;
    shape.size[batch_axis] = 1;
    shape.axes = is_real(shape.load.element) ? 0b100 + below(4) : 1 + below(3);
    shape.multipliers = {real_of(shape.load.element)};
    Influence& influence = shape.influence.emplace();
    influence.sums = one_in(2);
    for (int axis = 0; axis < grid_axes; ++axis) {
      influence.size[axis] = shape.size[axis];
      if (shape.axes[axis]) continue;
      influence.corner[axis] = one_in(2) ? 0 : below(9);
      const Index end = influence.corner[axis] + shape.size[axis] + below(3);
      influence.size[axis] = axis == 2 ? std::max<Index>(2 * (end - 1) + below(2), 1) : end;
    }
    const auto order = static_cast<int>(4 + below(5));
    influence.order = one_in(3) || order > std::ranges::min(influence.size) ? 0 : order;
  }

  void lay_out(Pieces& side, const StepShape& shape) {
    const Order& order = shape.order;
    std::vector<Block> boxes{tile_of(shape, side)};
    if (shape.in_place) {
      const bool is_padded = shape.halves() && is_real(side.element) && order.back() == shape.halved;
      const Coordinates strides = is_padded
                                      ? padded_strides(dense_strides(shape.spectrum(), order), shape.halved)
                                      : dense_strides(boxes[0], order);
      side = {side.element, {{boxes[0], strides}}, true};
      return;
    }
    for (Index cuts = shape.multipliers.empty() && one_in(2) ? below(5) : 0; cuts > 0; --cuts) {
      Block& box = boxes[below(boxes.size())];
      const auto axis = static_cast<int>(below(grid_axes));
      if (box.extent(axis) == 1) continue;
      Block other = box;
      box.upper[axis] = other.lower[axis] += 1 + below(box.extent(axis) - 1);
      boxes.push_back(other);
    }
    const bool crosses_wire = shape.multipliers.empty() && one_in(4);
    for (const Block& box : boxes) {
      const bool is_narrow = crosses_wire && !one_in(3);
      const bool has_pairs = is_narrow && is_paired(side.element);
      Block padded = box;
      for (int axis = 0; axis < grid_axes; ++axis) padded.upper[axis] += !has_pairs && one_in(4) ? 1 : 0;
      Piece& piece = side.list.emplace_back(Piece{box, dense_strides(padded, order), is_narrow});
      if (has_pairs) piece.strides[batch_axis] += piece.strides[batch_axis] % 2;
    }
    side.is_workspace = boxes.size() == 1 && !side.has_narrow() && one_in(2);
  }

  // Alternates narrow and full-precision pieces, as a convolution stage has them when the wire is narrow.
  void split_by_format(StepShape& shape) {
    Piece piece{{{}, shape.size}, dense_strides({{}, shape.size}, shape.order), true};
    const int axis = shape.order[dimensions - grid_axes];
    shape.load = {shape.load.element};
    for (Index lower = 0; lower < shape.size[axis]; lower = piece.box.upper[axis]) {
      piece.box.lower[axis] = lower;
      piece.box.upper[axis] = lower + 1 + below(shape.size[axis] - lower);
      shape.load.list.push_back(piece);
      piece.is_narrow = !piece.is_narrow;
    }
    shape.store = shape.load;
  }

  std::mt19937 random_;
};

bool loads_narrow(const fft::KernelConfig& config) {
  return config.accesses[fft::source].has_narrow_subarrays != 0;
}
bool stores_narrow(const fft::KernelConfig& config) {
  return config.accesses[fft::target].has_narrow_subarrays != 0;
}

std::optional<PlannedStep> random_step(int seed) {
  Draw draw(seed);
  const StepShape shape = draw.shape();
  const fft::GpuLimits gpu_limits{1, (draw.one_in(4) ? 4 : 16) * 1024, 512,
                                  shape.spectrum().volume() * size_of(complex_of(shape.load.element)) - 1};
  std::vector<fft::FftPlan> fft_plans = fft::list_fft_plans(shape, gpu_limits);
  if (fft_plans.empty()) return std::nullopt;
  fft::FftPlan& fft_plan = fft_plans[draw.below(fft_plans.size())];
  for (fft::LaunchPlan& launch_plan : fft_plan.launch_plans) {
    const auto ranking = fft::rank_designs(launch_plan, gpu_limits, 20);
    if (ranking.empty()) return std::nullopt;
    launch_plan.designs = std::next(ranking.begin(), draw.below(ranking.size()))->second;
  }
  return PlannedStep{shape, {fft_plan, gpu_limits}};
}

}  // namespace

StepShape dense_shape(const Index3& size, Element load, Element store) {
  StepShape shape{{size[0], size[1], size[2], 1},
                  0b111,
                  is_real(store) && !is_real(load) ? Direction::backward : Direction::forward,
                  {load},
                  {store, {}, true}};
  for (Pieces* side : {&shape.load, &shape.store}) {
    const Block box = is_real(side->element) ? Block{{}, shape.size} : shape.spectrum();
    side->list = {{box, dense_strides(box, c_order)}};
  }
  return shape;
}

StepShape random_shape(int seed) { return Draw(seed).shape(); }

std::vector<PlannedStep> random_steps(int count) {
  using KernelConfigs = const std::vector<fft::KernelConfig>&;
  const std::vector<std::function<bool(KernelConfigs)>> features{
      [](KernelConfigs all) { return all.size() > 1; },
      [](KernelConfigs all) { return all.size() > 1 && (all[0].step_count == 1 || all[1].step_count == 1); },
      [](KernelConfigs all) { return all[0].is_real != 0 && all[0].flow == fft::onward; },
      [](KernelConfigs all) { return all[0].is_real != 0 && all[0].flow == fft::reversed; },
      [](KernelConfigs all) { return all[0].split_twiddles != fft::none; },
      [](KernelConfigs all) { return all[0].flow == fft::there_and_back; },
      [](KernelConfigs all) { return all[0].prefetches != 0; },
      [](KernelConfigs all) { return all[0].accesses[fft::source].cut_axes != 0; },
      [](KernelConfigs all) { return all.back().accesses[fft::target].cut_axes != 0; },
      [](KernelConfigs all) { return loads_narrow(all[0]) && all[0].real_bytes == 8; },
      [](KernelConfigs all) { return loads_narrow(all[0]) && all[0].real_bytes == 4 && all[0].is_real == 0; },
      [](KernelConfigs all) {
        return loads_narrow(all[0]) && all[0].real_bytes == 4 && all[0].r2r_kind != fft::none;
      },
      [](KernelConfigs all) { return loads_narrow(all[0]) && all[0].flow == fft::there_and_back; },
      [](KernelConfigs all) { return stores_narrow(all.back()) && all[0].real_bytes == 8; },
      [](KernelConfigs all) { return stores_narrow(all.back()) && all[0].real_bytes == 4; },
      [](KernelConfigs all) { return all.back().column_wrap_axis != 0; },
      [](KernelConfigs all) { return all.back().has_batch != 0; },
      [](KernelConfigs all) { return all[0].split_twiddles != fft::none && all[0].column_span == 0; },
      [](KernelConfigs all) {
        return all[0].is_real != 0 && all[0].r2r_kind == fft::none && all[0].column_span == 0;
      },
      [](KernelConfigs all) { return all[0].r2r_kind == fft::cosine_1 || all[0].r2r_kind == fft::sine_1; },
      [](KernelConfigs all) { return all[0].r2r_kind >= fft::cosine_2 && all[0].flow == fft::onward; },
      [](KernelConfigs all) { return all[0].r2r_kind >= fft::cosine_2 && all[0].flow == fft::reversed; },
      [](KernelConfigs all) { return all[0].has_four_step_twiddle != 0; },
      [](KernelConfigs all) { return all[0].solve.is_on != 0 && all[0].solve.stride > 1; },
      [](KernelConfigs all) {
        return all[0].solve.sums != 0 && all[0].table_reals == 0 && all[0].step_count > 1;
      },
      [](KernelConfigs all) { return all[0].solve.sums != 0 && all[0].table_reals != 0; },
      [](KernelConfigs all) { return all.back().first_factor != 0; },
      [](KernelConfigs all) { return all[0].is_real != 0 && all[0].gaps[0].length > 0; },
      [](KernelConfigs all) { return all.back().gaps[1].length > 0; },
      [](KernelConfigs all) {  // such a kernel has the largest parameters
        return all[0].accesses[fft::source].cut_axes != 0 && all.back().accesses[fft::target].cut_axes != 0;
      }};
  std::vector<PlannedStep> steps;
  int seed = 0;
  for (const auto& is_wanted : features) {
    for (int found = 0, tries = 0; found < count; ++tries) {
      if (tries > 5000 * count) throw std::logic_error("no random step has one of the features");
      std::optional<PlannedStep> step = random_step(seed++);
      if (!step || std::ranges::none_of(step->launches.list(), is_wanted, &fft::Launch::configs)) continue;
      steps.push_back(std::move(*step));
      ++found;
    }
  }
  return steps;
}

}  // namespace hyfft::test
