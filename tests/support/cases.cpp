#include "tests/support/cases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "base/fail.hpp"
#include "framework/planner/block.hpp"
#include "framework/setup/problem.hpp"
#include "tests/support/reference.hpp"

namespace hyfft::test {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int below(Index count) { return static_cast<int>(random_() % count); }
  bool one_in(int count) { return below(count) == 0; }

  // Cuts boxes in two, anywhere, along the allowed axes. So it makes slabs, pencils, bricks and empty boxes.
  std::vector<Layout> tiling(const Index3& size, int parts, Index batch) {
    std::vector<int> axes{0, 1, 2};
    std::ranges::shuffle(axes, random_);
    axes.resize(1 + below(3));
    if (std::ranges::count(size, 1) == 2)
      axes = {static_cast<int>(std::ranges::max_element(size) - size.begin())};
    std::vector<Layout> layouts{{{{}, size}}};
    while (std::ssize(layouts) < parts) {
      Layout& old = layouts[below(std::ssize(layouts))];
      Layout cut = old;
      const int axis = axes[below(std::ssize(axes))];
      old.box.upper[axis] = cut.box.lower[axis] = old.box.lower[axis] + below(old.box.extents()[axis] + 1);
      layouts.push_back(cut);
    }
    std::ranges::shuffle(layouts, random_);
    for (Layout& layout : layouts) {
      if (!one_in(3)) set_strides(layout, batch);
    }
    return layouts;
  }

  // Often with no Fourier axis, and often with axes of kind none.
  Kinds kinds(const Index3& size) {
    Kinds result{};
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (one_in(3)) continue;
      result[axis] = one_in(4) ? Kind::none : static_cast<Kind>(1 + below(8));
      if (result[axis] == Kind::dct1 && size[axis] == 1) result[axis] = Kind::none;
    }
    return result;
  }

  Index3 some_of_each_axis(Index3 all, const Kinds& kinds) {
    std::ranges::transform(all, kinds, all.begin(),
                           [&](Index most, Kind kind) { return kind == Kind::none ? 0 : below(most + 1); });
    return all;
  }

 private:
  void set_strides(Layout& layout, Index batch) {
    std::vector order{2, 1, 0};
    if (one_in(2)) std::ranges::shuffle(order, random_);
    order.insert(order.end() - (one_in(2) ? below(4) : 0), 3);
    Index stride = one_in(6) ? 2 : 1;
    for (const int axis : order) {
      (axis == 3 ? layout.batch_stride : layout.strides[axis]) = stride;
      const Index extent = axis == 3 ? batch : std::max<Index>(layout.box.extents()[axis], 1);
      stride = stride * (extent + below(2) * below(4)) + (one_in(6) ? 1 : 0);
    }
  }

  std::mt19937 random_;
};

// Draws everything but the transform itself: the parts, the layouts and the settings.
void place_at_random(Case& problem, Dice& dice, int ranks) {
  const bool gives_field = !dice.one_in(4);
  const bool gives_spectrum = !problem.transposes_1d && !dice.one_in(4);
  for (int rank = 0; rank < ranks; ++rank) {
    const bool has_none = rank > 0 && (gives_field || gives_spectrum) && dice.one_in(8);
    problem.parts_per_rank.push_back(has_none ? 0 : 1 + dice.below(4));
  }
  if (gives_field) problem.field = dice.tiling(problem.field_size(), problem.parts(), problem.batch);
  if (gives_spectrum) problem.spectrum = dice.tiling(problem.spectrum_size(), problem.parts(), problem.batch);
  problem.scaling = static_cast<Scaling>(dice.below(4));
  problem.in_place = dice.one_in(3);
  problem.overwrite_input = dice.one_in(4);
  problem.shift = dice.below(2);
  problem.options = {
      .streams = 1 + dice.below(8), .chunks = 1 + dice.below(6), .peer = static_cast<Peer>(dice.below(4))};
  if (!dice.one_in(3)) return;
  problem.spare_parts = dice.below(3);
  problem.computing_parts = dice.below(problem.parts() + ranks * problem.spare_parts + 1);
}

void add_multipliers(Case& problem, Dice& dice) {
  problem.multipliers.resize(1 + dice.below(3));
  for (Multiplier& kind : problem.multipliers)
    kind = is_real(problem.spectrum_element()) || dice.one_in(2) ? Multiplier::real : Multiplier::complex;
}

Index3 some_of(Index3 all, const Index3& some) {
  std::ranges::transform(some, all, all.begin(),
                         [](Index count, Index most) { return count == 0 ? most : count; });
  return all;
}

std::string to_string(const std::vector<Layout>& layouts) {
  std::string text;
  for (const Layout& layout : layouts)
    text += fmt::format(" {} by ({};{})", planner::to_string(layout.box), fmt::join(layout.strides, ","),
                        layout.batch_stride);
  return layouts.empty() ? " open" : text;
}

}  // namespace

std::optional<int> Case::halved() const { return halved_axis_of(is_real(element), kinds, halved_axis); }

Index3 Case::unpruned_size() const {
  Index3 result = size;
  if (const std::optional axis = halved()) result[*axis] = size[*axis] / 2 + 1;
  return result;
}

Index3 Case::field_size() const { return some_of(size, support); }

Index3 Case::spectrum_size() const { return some_of(unpruned_size(), kept); }

int Case::parts() const { return std::accumulate(parts_per_rank.begin(), parts_per_rank.end(), 0); }

std::pair<double, double> Case::scales() const {
  double points = 1;  // of the periodic grid that the field and its mirror images make
  for (int axis = 0; axis < grid_axes; ++axis) {
    const Kind kind = kinds[axis];
    const auto inner =
        static_cast<double>(size[axis] - (kind == Kind::dct1 ? 1 : 0) + (kind == Kind::dst1 ? 1 : 0));
    if (kind != Kind::none) points *= kind == Kind::fourier ? inner : 2 * inner;
  }
  if (scaling == Scaling::symmetric) return {1 / std::sqrt(points), 1 / std::sqrt(points)};
  return {scaling == Scaling::forward ? 1 / points : 1, scaling == Scaling::backward ? 1 / points : 1};
}

std::string to_string(const Case& problem) {
  const Options& options = problem.options;
  return fmt::format(
      "seed {}: {} {}, parts {}, in place {}, overwrite {}, scaling {}, shift {}, streams {}, chunks {}, "
      "peer {}, route {}, exchange {}, multipliers {}, batch {}, kept {}, support {}, kinds ({}), halved {}, "
      "transposed {}, computing {}, spare {}, narrow {}\n  field{}\n  spectrum{}",
      problem.seed, fmt::join(problem.size, "x"), name_of(problem.element),
      fmt::join(problem.parts_per_rank, "+"), problem.in_place, problem.overwrite_input,
      static_cast<int>(problem.scaling), problem.shift, options.streams.value_or(0),
      options.chunks.value_or(0), name_of(options.peer.value_or(Peer::automatic)),
      name_of(options.mpi_route.value_or(MpiRoute::automatic)),
      name_of(options.exchange.value_or(Exchange::automatic)), problem.multipliers.size(), problem.batch,
      fmt::join(problem.kept, "x"), fmt::join(problem.support, "x"), hyfft::to_string(problem.kinds),
      problem.halved().value_or(-1), problem.transposes_1d, problem.computing_parts.value_or(problem.parts()),
      problem.spare_parts, problem.wire == Wire::narrow, to_string(problem.field),
      to_string(problem.spectrum));
}

std::vector<Layout> even_boxes(const Index3& size, const Index3& pieces) {
  std::vector<Layout> layouts;
  layouts.reserve(pieces[0] * pieces[1] * pieces[2]);
  for (Index i = 0; i < pieces[0] * pieces[1] * pieces[2]; ++i) {
    layouts.push_back({planner::box_of(planner::grid_piece(planner::block_of({{}, size}), pieces, i))});
  }
  return layouts;
}

std::vector<Layout> random_tiling(unsigned seed, const Index3& size, int parts, Index batch) {
  return Dice(seed).tiling(size, parts, batch);
}

Case random_case(unsigned seed, int ranks, Index longest) {
  Dice dice(seed);
  Case problem{.seed = seed};
  for (Index& extent : problem.size) extent = dice.one_in(8) ? 1 : 1 + dice.below(longest);
  problem.element = static_cast<Element>(dice.below(4));
  if (dice.one_in(3)) problem.batch = 2 + dice.below(3);
  if (dice.one_in(2)) problem.kinds = dice.kinds(problem.size);
  if (const int axis = dice.below(5);
      is_real(problem.element) && axis < grid_axes && problem.kinds[axis] == Kind::fourier)
    problem.halved_axis = axis;
  if (dice.one_in(3)) problem.kept = dice.some_of_each_axis(problem.unpruned_size(), problem.kinds);
  if (dice.one_in(3)) problem.support = dice.some_of_each_axis(problem.size, problem.kinds);
  place_at_random(problem, dice, ranks);
  return problem;
}

Case random_convolution(unsigned seed, int ranks, Index longest) {
  Case problem = random_case(seed, ranks, longest);
  Dice dice(~seed);
  add_multipliers(problem, dice);
  return problem;
}

Case random_line(unsigned seed, int ranks, Index longest) {
  Dice dice(seed);
  Case problem{.size = {1, 1, 1}, .seed = seed};
  const int axis = dice.below(3);
  problem.size[axis] = 1 + dice.below(longest);
  problem.element = static_cast<Element>(dice.one_in(8) ? dice.below(2) : 2 + dice.below(2));
  if (dice.one_in(3)) problem.batch = 2 + dice.below(3);
  if (dice.one_in(8)) problem.kinds = dice.kinds(problem.size);
  if (dice.one_in(12)) problem.kept = dice.some_of_each_axis(problem.unpruned_size(), problem.kinds);
  if (dice.one_in(12)) problem.support = dice.some_of_each_axis(problem.size, problem.kinds);
  problem.transposes_1d = dice.one_in(2);
  if (dice.one_in(4)) add_multipliers(problem, dice);
  place_at_random(problem, dice, ranks);
  return problem;
}

}  // namespace hyfft::test
