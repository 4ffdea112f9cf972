#include "kernels/fft/plan/fft_plan_builder.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace hyfft::fft {
namespace {

struct Array : Addressing {
  ArrayLocation location{};
};

double remote_share_of(const Pieces& pieces) {
  Index remote = 0;
  Index all = 0;
  for (const Piece& piece : pieces.list) {
    remote += piece.is_remote ? piece.box.volume() : 0;
    all += piece.box.volume();
  }
  return static_cast<double>(remote) / static_cast<double>(all);
}

class FftPlanBuilder {
 public:
  FftPlanBuilder(const Way& way, Between between, const Factoring& factoring, const Subarrays& subarrays)
      : way_(way),
        factoring_(factoring),
        shape_(factoring.shape()),
        subarrays_(subarrays),
        row_alignment_(between.row_alignment),
        needs_scratch_(between.is_scratch || !factoring.fits_in_spectrum(done_first())),
        fft_plan_{.scale = shape_.scale, .four_step_first = shape_.four_step_twiddle.first} {}

  std::optional<FftPlan> follow() {
    if (shape_.multipliers.empty()) {
      transform();
    } else {
      convolve();
    }
    return is_sound_ ? std::optional(std::move(fft_plan_)) : std::nullopt;
  }

 private:
  // A plain complex transform takes the same passes in both directions, except that it conjugates when going
  // backward.
  void transform() {
    const bool goes_back =
        shape_.direction == Direction::backward &&
        (shape_.halves() || shape_.prunes() || shape_.pads() || shape_.four_step_twiddle.length != 0);
    const Array field = given(goes_back ? ArrayLocation::Kind::store : ArrayLocation::Kind::load, 0, true);
    const Array spectrum =
        given(goes_back ? ArrayLocation::Kind::load : ArrayLocation::Kind::store, 0, false);
    const bool is_free = (goes_back ? shape_.load : shape_.store).is_workspace && !needs_scratch_;
    const Array work = is_free || way_.size() == 1 ? spectrum : make_scratch();
    if (goes_back) {
      go_back(way_.size(), spectrum, work, field);
    } else {
      go_on(way_.size(), field, work, spectrum);
    }
    if (is_sound_ && shape_.scale != 1) fft_plan_.launch_plans.back().problems.back().scales = true;
  }

  // The first multiplier comes last, because its product takes the place of the spectrum.
  void convolve() {
    const std::size_t convolution_launch = way_.size() - 1;
    is_sound_ = way_[convolution_launch].size() == 1 && (convolution_launch > 0 || !shape_.halves());
    const bool works_in_outputs =
        convolution_launch == 0 ||
        (!needs_scratch_ && !shape_.halves() && !shape_.has_narrow() && !factoring_.pads(done_before_last()));
    const Array field = given(ArrayLocation::Kind::load, 0, true);
    std::vector<Array> products(shape_.multipliers.size());
    for (Index i = 0; i < std::ssize(products); ++i) {
      if (works_in_outputs) {
        products[i] = given(ArrayLocation::Kind::store, i, false);
      } else {
        products[i] = i < 2 ? make_scratch() : products[1];
      }
    }
    const Array& spectrum = convolution_launch == 0 ? field : products[0];
    go_on(convolution_launch, field, spectrum, spectrum);
    for (std::size_t i = products.size(); i-- > 0;) {
      add_convolution_launch(spectrum, i, products[i]);
      go_back(convolution_launch, products[i], products[i],
              given(ArrayLocation::Kind::store, static_cast<Index>(i), true));
    }
  }

  void go_on(std::size_t count, const Array& field, const Array& work, const Array& end) {
    for (std::size_t i = 0; i < count; ++i)
      add_launch_plan(way_[i], Flow::onward, i == 0 ? field : work, i + 1 == count ? end : work);
  }

  void go_back(std::size_t count, const Array& end, const Array& work, const Array& field) {
    for (std::size_t i = count; i-- > 0;)
      add_launch_plan(way_[i], Flow::reversed, i + 1 == count ? end : work, i == 0 ? field : work);
  }

  void add_convolution_launch(const Array& from, std::size_t multiplier, const Array& to) {
    LaunchPlan& launch_plan = start_launch_plan(from, to);
    Addressing table;
    if (!shape_.influence || shape_.influence->order == 0) {
      const Element element = shape_.multipliers[multiplier];
      table = {factoring_.factored(dense_strides(shape_.table(), shape_.order), element, false),
               reals_in(element)};
      table.strides[batch_axis] = {};
      launch_plan.table = shape_.load.list.size() + multiplier;
    }
    add(launch_plan, factoring_.make_pass_problem(way_.back()[0], Flow::there_and_back, {from, to, table}));
    if (is_sound_) launch_plan.problems[0].scales = shape_.scale != 1;
  }

  void add_launch_plan(Groups groups, Flow flow, const Array& from, const Array& to) {
    LaunchPlan& launch_plan = start_launch_plan(from, to);
    launch_plan.goes_back = flow == Flow::reversed;
    if (groups.size() == 1) {
      add(launch_plan, factoring_.make_pass_problem(groups[0], flow, {from, to}));
      return;
    }
    const int planes = factoring_.plane_axis();
    Addressing ring{factoring_.lay_out(groups[0], {}, Group(groups[1]).set(planes)).first,
                    reals_in(shape_.spectrum_element())};
    launch_plan.ring = {.planes = shape_.field().extent(planes) * shape_.size[batch_axis],
                        .slot_bytes = ring.strides[planes].bytes};
    ring.strides[planes] = ring.strides[batch_axis] = {};
    if (launch_plan.goes_back) std::swap(groups[0], groups[1]);
    add(launch_plan, factoring_.make_pass_problem(groups[0], flow, {from, ring}, true));
    add(launch_plan, factoring_.make_pass_problem(groups[1], flow, {ring, to}, true));
  }

  LaunchPlan& start_launch_plan(const Array& from, const Array& to) {
    return fft_plan_.launch_plans.emplace_back(LaunchPlan{
        .from = from.location, .to = to.location, .is_in_place = is_same(from.location, to.location)});
  }

  void add(LaunchPlan& launch_plan, std::optional<PassProblem> problem) {
    const bool is_fused = launch_plan.ring.planes > 0;
    is_sound_ =
        is_sound_ && problem &&
        (!launch_plan.is_in_place || (is_fused ? do_planes_stay(launch_plan) : does_tile_stay(*problem)));
    if (problem) launch_plan.problems.push_back(std::move(*problem));
  }

  [[nodiscard]] bool is_same(ArrayLocation from, ArrayLocation to) const {
    return from == to || (shape_.in_place && from == ArrayLocation{ArrayLocation::Kind::load} &&
                          to == ArrayLocation{ArrayLocation::Kind::store});
  }

  // In place, the points that are loaded together must be stored where they were.
  [[nodiscard]] bool do_planes_stay(const LaunchPlan& launch_plan) const {
    const auto bytes = [](const Pieces& side, int axis) {
      return side.list[0].strides[axis] * size_of(side.element);
    };
    return launch_plan.from == launch_plan.to || std::ranges::all_of(c_order, [&](int axis) {
             return shape_.size[axis] == 1 || shape_.is_halved(axis) ||
                    bytes(shape_.load, axis) == bytes(shape_.store, axis);
           });
  }

  static bool does_tile_stay(const PassProblem& problem) {
    // The modes after a gap move up into the rows of other tiles.
    if (problem.gaps[rest].length > 0 && problem.first_factor > 1 && problem.flow != Flow::there_and_back)
      return false;
    return std::ranges::all_of(std::views::iota(0, rest + 1), [&](int dimension) {
      const Index from = problem.arrays[source].strides[dimension].bytes;
      const Index to = problem.arrays[target].strides[dimension].bytes;
      const bool is_row = dimension == problem.halved && from == problem.element_bytes(source) &&
                          to == problem.element_bytes(target);
      return problem.extents[dimension] == 1 || from == to || is_row;
    });
  }

  [[nodiscard]] Array given(ArrayLocation::Kind kind, Index result, bool is_field) const {
    const Index piece = result * std::ssize(shape_.load.list);
    const bool loads = kind == ArrayLocation::Kind::load;
    const Pieces& pieces = loads ? shape_.load : shape_.store;
    const std::shared_ptr<const SubarrayGrid>& subarrays = subarrays_[loads ? 0 : 1];
    const Coordinates& strides = (subarrays ? pieces.largest() : pieces.list[piece]).strides;
    return {{factoring_.factored(strides, pieces.element, is_field), reals_in(pieces.element), subarrays,
             remote_share_of(pieces)},
            {kind, piece}};
  }

  Array make_scratch() {
    constexpr Index alignment = 256;
    const auto [strides, bytes] =
        factoring_.lay_out(done_first(), done_before_last(), way_.back().back(), row_alignment_);
    const Index offset = fft_plan_.scratch_bytes;
    fft_plan_.scratch_bytes += round_up(bytes, alignment);
    return {{strides, reals_in(shape_.spectrum_element())}, {ArrayLocation::Kind::scratch, offset}};
  }

  [[nodiscard]] Group done_first() const { return way_[0].front() | way_[0].back(); }
  [[nodiscard]] Group done_before_last() const {
    Group done;
    for (const Groups& launch : way_ | std::views::take(way_.size() - 1))
      done |= launch.front() | launch.back();
    return done;
  }

  const Way& way_;
  const Factoring& factoring_;
  const StepShape& shape_;
  const Subarrays& subarrays_;
  Index row_alignment_;
  bool needs_scratch_;
  FftPlan fft_plan_;
  bool is_sound_ = true;
};

}  // namespace

std::optional<FftPlan> follow(const Way& way, Between between, const Factoring& factoring,
                              const Subarrays& subarrays) {
  return FftPlanBuilder(way, between, factoring, subarrays).follow();
}

}  // namespace hyfft::fft
