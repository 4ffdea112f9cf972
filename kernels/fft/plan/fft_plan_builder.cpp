#include "kernels/fft/plan/fft_plan_builder.hpp"

#include <algorithm>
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
  FftPlanBuilder(const Way& way, Between between, const Factoring& factoring,
                 const std::array<SubarrayGrid, 2>& subarrays)
      : way_(way),
        factoring_(factoring),
        shape_(factoring.shape()),
        needs_scratch_(between == Between::scratch || !factoring.is_like_spectrum(done_first())),
        fft_plan_{
            .subarrays = subarrays, .scale = shape_.scale, .four_step_twiddle = shape_.four_step_twiddle} {
    if (shape_.influence)
      fft_plan_.solve = {shape_.spectrum_element(), shape_.table(), shape_.order, *shape_.influence};
  }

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
    const bool goes_back = shape_.direction == Direction::backward &&
                           (shape_.halves() || shape_.prunes() || shape_.four_step_twiddle.length != 0);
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
    if (is_sound_ && shape_.scale != 1) fft_plan_.launch_plans.back().problems.back().config.scales = 1;
  }

  // The first multiplier comes last, because its product takes the place of the spectrum.
  void convolve() {
    const std::size_t convolution_launch = way_.size() - 1;
    is_sound_ = way_[convolution_launch].size() == 1 && (convolution_launch > 0 || !shape_.halves());
    const bool works_in_outputs =
        convolution_launch == 0 || (!needs_scratch_ && !shape_.halves() && !shape_.has_narrow());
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
      add_launch_plan(way_[i], onward, i == 0 ? field : work, i + 1 == count ? end : work);
  }

  void go_back(std::size_t count, const Array& end, const Array& work, const Array& field) {
    for (std::size_t i = count; i-- > 0;)
      add_launch_plan(way_[i], reversed, i + 1 == count ? end : work, i == 0 ? field : work);
  }

  void add_convolution_launch(const Array& from, std::size_t multiplier, const Array& to) {
    LaunchPlan& launch_plan = start_launch_plan(from, to);
    Addressing table;
    if (!shape_.influence || shape_.influence->order == 0) {
      const Element element = shape_.multipliers[multiplier];
      table = {factoring_.factored(dense_strides(shape_.table(), shape_.order), element, false), 0,
               hyfft::reals_in(element)};
      table.strides[batch_axis] = {};
      launch_plan.table = shape_.load.list.size() + multiplier;
    }
    add(launch_plan, factoring_.make_pass_problem(way_.back()[0], there_and_back, {from, to, table}));
    if (is_sound_) launch_plan.problems[0].config.scales = shape_.scale != 1 ? 1 : 0;
  }

  void add_launch_plan(Groups groups, PassDirection flow, const Array& from, const Array& to) {
    LaunchPlan& launch_plan = start_launch_plan(from, to);
    if (groups.size() == 1) {
      add(launch_plan, factoring_.make_pass_problem(groups[0], flow, {from, to}));
      return;
    }
    const int planes = factoring_.plane_axis();
    const Addressing ring{factoring_.lay_out(groups[0], Group(groups[1]).set(planes)).first};
    launch_plan.slot_bytes = ring.strides[planes].bytes;
    if (flow == reversed) std::swap(groups[0], groups[1]);
    add(launch_plan, factoring_.make_pass_problem(groups[0], flow, {from, ring}, true));
    add(launch_plan, factoring_.make_pass_problem(groups[1], flow, {ring, to}, true));
    is_sound_ = is_sound_ && shape_.size[planes] > 1 &&
                std::ranges::all_of(launch_plan.problems, [&](const PassProblem& problem) {
                  return problem.loops.back().extent == factoring_.planes();
                });
  }

  LaunchPlan& start_launch_plan(const Array& from, const Array& to) {
    return fft_plan_.launch_plans.emplace_back(LaunchPlan{{}, from.location, to.location});
  }

  void add(LaunchPlan& launch_plan, std::optional<PassProblem> problem) {
    const bool is_fused = launch_plan.slot_bytes > 0;
    is_sound_ =
        is_sound_ && problem &&
        (!is_in_place(launch_plan) || (is_fused ? do_planes_stay(launch_plan) : does_tile_stay(*problem)));
    if (problem) launch_plan.problems.push_back(std::move(*problem));
  }

  [[nodiscard]] bool is_in_place(const LaunchPlan& launch_plan) const {
    return launch_plan.from == launch_plan.to ||
           (shape_.in_place && launch_plan.from == ArrayLocation{ArrayLocation::Kind::load} &&
            launch_plan.to == ArrayLocation{ArrayLocation::Kind::store});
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
    if (problem.config.first_factor != 0 && problem.config.flow != there_and_back) return false;
    const auto stays = [](const Run& run) { return run.strides[source].bytes == run.strides[target].bytes; };
    return std::all_of(problem.spans.begin() + 1, problem.spans.end(), stays) &&
           std::ranges::all_of(problem.loops, stays);
  }

  [[nodiscard]] Array given(ArrayLocation::Kind kind, Index result, bool is_field) const {
    const Index piece = result * std::ssize(shape_.load.list);
    const bool loads = kind == ArrayLocation::Kind::load;
    const Pieces& pieces = loads ? shape_.load : shape_.store;
    const int cut_axes = fft_plan_.subarrays[loads ? 0 : 1].cut_axes;
    const Coordinates& strides = (cut_axes != 0 ? pieces.largest() : pieces.list[piece]).strides;
    return {{factoring_.factored(strides, pieces.element, is_field), cut_axes, 0, pieces.has_narrow(),
             remote_share_of(pieces)},
            {kind, piece}};
  }

  Array make_scratch() {
    constexpr Index alignment = 256;
    const auto [strides, bytes] = factoring_.lay_out(done_first(), way_.back().back());
    const Index offset = fft_plan_.scratch_bytes;
    fft_plan_.scratch_bytes += divide_up(bytes, alignment) * alignment;
    return {{strides}, {ArrayLocation::Kind::scratch, offset}};
  }

  [[nodiscard]] Group done_first() const { return way_[0].front() | way_[0].back(); }

  const Way& way_;
  const Factoring& factoring_;
  const StepShape& shape_;
  bool needs_scratch_;
  FftPlan fft_plan_;
  bool is_sound_ = true;
};

}  // namespace

std::optional<FftPlan> follow(const Way& way, Between between, const Factoring& factoring,
                              const std::array<SubarrayGrid, 2>& subarrays) {
  return FftPlanBuilder(way, between, factoring, subarrays).follow();
}

}  // namespace hyfft::fft
