#include "tests/support/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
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
    for (int axis = 0; axis < grid_axes; ++axis)
      shape.size[axis] = one_in(3) ? 4 + 4 * below(8) : 1 + below(one_in(4) ? 80 : 24);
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
    constexpr std::array orders{c_order, c_order, Order{3, 1, 0, 2}, Order{3, 2, 1, 0}, Order{0, 1, 2, 3}};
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
    const bool pads = one_in(3);
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (prunes && shape.axes[axis]) shape.kept[axis] = below(shape.spectrum().extent(axis));
      if (pads && shape.axes[axis]) shape.support[axis] = below(shape.size[axis]);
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
    const bool is_transposed = !shape.in_place && shape.multipliers.empty() && one_in(8);
    const Order order = is_transposed ? Order{3, 0, 2, 1} : shape.order;
    std::vector<Block> boxes{tile_of(shape, side)};
    if (shape.in_place) {
      const bool is_padded = shape.halves() && is_real(side.element) && order.back() == shape.halved;
      const bool has_room =
          shape.pads() && shape.size[0] % 2 == 0 && !(shape.halves() && is_real(side.element));
      const Coordinates strides = is_padded
                                      ? padded_strides(dense_strides(shape.spectrum(), order), shape.halved)
                                      : dense_strides(has_room ? shape.spectrum() : boxes[0], order);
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
    const bool crosses_wire = shape.multipliers.empty() && order.front() == batch_axis && one_in(4);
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
    const Block field = shape.field();
    Piece piece{field, dense_strides(field, shape.order), true};
    const int axis = shape.order[dimensions - grid_axes];
    shape.load = {shape.load.element};
    for (Index lower = 0; lower < field.extent(axis); lower = piece.box.upper[axis]) {
      piece.box.lower[axis] = lower;
      piece.box.upper[axis] = lower + 1 + below(field.extent(axis) - lower);
      shape.load.list.push_back(piece);
      piece.is_narrow = !piece.is_narrow;
    }
    shape.store = shape.load;
  }

  std::mt19937 random_;
};

std::optional<fft::FftPlan> random_fft_plan(Draw& draw, const StepShape& shape,
                                            const fft::GpuLimits& gpu_limits) {
  std::vector<fft::FftPlan> fft_plans = fft::list_fft_plans(shape, gpu_limits);
  if (fft_plans.empty()) return std::nullopt;
  fft::FftPlan& fft_plan = fft_plans[draw.below(fft_plans.size())];
  for (fft::LaunchPlan& launch_plan : fft_plan.launch_plans) {
    const auto ranking = fft::rank_designs(launch_plan, gpu_limits, 20);
    if (ranking.empty()) return std::nullopt;
    launch_plan.designs = std::next(ranking.begin(), draw.below(ranking.size()))->second;
  }
  return fft_plan;
}

bool has_narrow(const fft::PassProblem& problem, fft::Role role) {
  const auto& subarrays = problem.arrays[role].subarrays;
  return subarrays && std::ranges::any_of(subarrays->list, &fft::SubarrayGrid::Subarray::is_narrow);
}

bool has_shared_step(const fft::Design& design, int step) {
  return design.steps[step].end - design.steps[step].first > 1;
}

/// The features of the kernels that a pass has. The last ones need clusters and tensor copies.
constexpr std::size_t features_before_hopper = 48;
std::vector<bool> list_features(const fft::Pass& pass, bool is_fused) {
  using fft::Flow;
  using fft::RealToReal;
  const auto& [problem, design] = pass;
  const bool is_real = problem.halved != fft::none && !problem.real_to_real;
  const bool is_single = problem.real_bytes == 4;
  const bool is_onward = problem.flow == Flow::onward;
  const bool is_reversed = problem.flow == Flow::reversed;
  const bool convolves = problem.flow == Flow::there_and_back;
  const auto is_contiguous = [&](fft::Role role) {
    return problem.arrays[role].strides[problem.spans[0]].bytes == problem.element_bytes(role);
  };
  const bool is_cut = problem.arrays[fft::source].subarrays != nullptr;
  const bool prunes = std::ranges::any_of(problem.gaps, &fft::Gap::length);
  const bool is_ragged = problem.count(problem.columns) % design.columns() != 0;
  const bool has_cluster = design.cluster_blocks > 1;
  const bool copies = design.box_width > 0;
  return {is_fused,
          is_fused && design.steps.size() == 1,
          is_real && is_onward,
          is_real && is_reversed,
          is_real && !is_contiguous(fft::source),
          problem.has_split_twiddles() && is_contiguous(fft::source),
          problem.has_split_twiddles() && !is_contiguous(fft::source),
          convolves,
          design.blocks_per_multiprocessor == 1 && is_contiguous(fft::source),  // it may prefetch
          is_cut,
          is_cut && problem.columns.size() > 1,
          is_cut && problem.extents[batch_axis] > 1,
          is_cut && problem.arrays[fft::target].subarrays,
          has_narrow(problem, fft::source) && !is_single,
          has_narrow(problem, fft::source) && is_single && problem.halved == fft::none,
          has_narrow(problem, fft::source) && is_single && problem.real_to_real,
          has_narrow(problem, fft::source) && convolves,
          has_narrow(problem, fft::target) && !is_single,
          has_narrow(problem, fft::target) && is_single,
          problem.real_to_real == RealToReal::cosine_1 || problem.real_to_real == RealToReal::sine_1,
          problem.real_to_real >= RealToReal::cosine_2 && is_onward,
          problem.real_to_real >= RealToReal::cosine_2 && is_reversed,
          problem.four_step_length != 0,
          problem.solve && problem.first_factor > 1 && problem.spans[0] == fft::rest,
          problem.solve && has_shared_step(design, design.steps.size() - 1),
          problem.sums() && problem.arrays[fft::multiplier].reals == 0 && design.steps.size() > 1,
          problem.sums() && problem.arrays[fft::multiplier].reals != 0,
          prunes && problem.first_factor > 1 && problem.spans[0] == fft::rest,
          prunes && is_real,
          prunes && problem.spans.size() > 1,
          has_shared_step(design, 0) && is_real && is_onward,
          has_shared_step(design, 0) && is_real && is_reversed,
          is_contiguous(fft::source) != is_contiguous(fft::target),
          !problem.columns.empty() && problem.columns[0] == batch_axis && problem.columns.size() > 1,
          design.digits[0].radix == 29 || design.digits[0].radix == 37,
          problem.needs_bluestein && !is_real && !convolves,
          problem.needs_bluestein && is_real && is_onward,
          problem.needs_bluestein && is_real && is_reversed,
          problem.needs_bluestein && prunes,
          problem.needs_bluestein && convolves,
          problem.needs_bluestein && problem.sums(),
          problem.pads() && is_real && is_onward,
          problem.pads() && problem.has_split_twiddles() && problem.support[problem.split_axis] != 0,
          problem.pads() && is_reversed && is_cut,
          problem.pads() && convolves && problem.spans.size() > 1,
          problem.pads() && is_fused,
          problem.pads() && problem.real_to_real,
          problem.pads() && problem.needs_bluestein,
          has_cluster && is_onward && !is_real,
          has_cluster && is_onward && is_real,
          has_cluster && is_reversed && is_real,
          has_cluster && is_reversed && design.steps.size() > 2,
          has_cluster && convolves,
          has_cluster && problem.sums(),
          has_cluster && problem.needs_bluestein,
          has_cluster && problem.pads(),
          has_cluster && is_cut,
          has_cluster && is_ragged,
          has_cluster && design.digits[0].extent % design.cluster_blocks != 0,
          has_cluster && has_shared_step(design, 0),
          copies && is_real,
          copies && is_ragged,
          copies && has_shared_step(design, 0),
          copies && has_cluster,
          copies && has_cluster && convolves};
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

std::vector<Start> list_starts(const fft::Launches& launches) {
  const auto copies = [](const fft::Launch& launch) { return launch.code.tensor.has_value(); };
  if (std::ranges::any_of(launches.list(), copies)) return {Start::skewed, Start::aligned};
  return {Start::skewed};
}

StepShape random_shape(int seed) { return Draw(seed).shape(); }

std::vector<PlannedStep> random_steps(int count, fft::GpuLimits gpu_limits) {
  gpu_limits.multiprocessors = 1;
  gpu_limits.threads = 512;
  std::vector<PlannedStep> steps;
  std::vector<int> wanted;
  for (int seed = 0; wanted.empty() || std::ranges::max(wanted) > 0; ++seed) {
    if (seed > 20000 * count)
      throw std::logic_error(
          fmt::format("no random step has feature {}", std::ranges::max_element(wanted) - wanted.begin()));
    Draw draw(seed);
    const StepShape shape = draw.shape();
    gpu_limits.shared_bytes = (draw.one_in(4) ? 4 : 16) * 1024;
    gpu_limits.cache_bytes = shape.spectrum().volume() * size_of(complex_of(shape.load.element)) - 1;
    const std::optional<fft::FftPlan> fft_plan = random_fft_plan(draw, shape, gpu_limits);
    if (!fft_plan) continue;
    bool is_wanted = false;
    for (const fft::LaunchPlan& launch_plan : fft_plan->launch_plans) {
      for (std::size_t i = 0; i < launch_plan.problems.size(); ++i) {
        const std::vector<bool> features =
            list_features(launch_plan.pass(i), launch_plan.problems.size() > 1);
        wanted.resize(gpu_limits.cluster_blocks > 1 ? features.size() : features_before_hopper, count);
        for (std::size_t k = 0; k < wanted.size(); ++k) is_wanted |= features[k] && wanted[k]-- > 0;
      }
    }
    if (is_wanted) steps.push_back({shape, {*fft_plan, gpu_limits}});
  }
  return steps;
}

}  // namespace hyfft::test
