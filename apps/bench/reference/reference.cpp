#include "apps/bench/reference/reference.hpp"

#include <algorithm>

namespace app {
namespace {

Factor tabulated(Index count, const Factor& factor) {
  std::vector<Complex> table(count);
#pragma omp parallel for
  for (Index i = 0; i < count; ++i) table[i] = factor(i);
  return [table = std::move(table)](Index i) { return table[i]; };
}

}  // namespace

Reference::Reference(const Grid& grid) : sides_{{{{grid, 0}}, {{grid, 1}}, {{grid, 2}}}} {
  std::mt19937_64 random(grid.size[0] + grid.size[1] + grid.size[2]);
  std::uniform_real_distribution<double> small(-0.25, 0.25);
  for (int term = 0; term < Signal::term_count; ++term) {
    weights_[term] = grid.is_real ? 1 : std::polar<double>(1, term + small(random));
    for (AxisFactors& side : sides_) side.sequences.emplace_back(side.axis.support(), random);
  }
  // The stencil's points lie far apart, so that the multiplier differs between neighbouring modes, and
  // reading it at a wrong index shows.
  for (AxisFactors& side : sides_) {
    std::uniform_int_distribution<Index> distance(0, std::min(side.axis.points(), side.axis.period()) - 1);
    for (StencilPair& pair : side.stencil) pair = {distance(random), small(random)};
  }
}

double Reference::period() const {
  double product = 1;
  for (const AxisFactors& side : sides_) product *= static_cast<double>(side.axis.period());
  return product;
}

Signal Reference::field() const {
  return assemble([](const AxisFactors& /*side*/, const RandomSequence& field) {
    return [&field](Index point) { return field[point]; };
  });
}

Signal Reference::spectrum() const {
  return assemble([](const AxisFactors& side, const RandomSequence& field) {
    return [&side, &field](Index index) { return side.axis.forward(field, index); };
  });
}

Signal Reference::round_trip() const {
  return assemble(
      [&](const AxisFactors& side, const RandomSequence& field) { return there_and_back(side.axis, field); });
}

Signal Reference::multiplier() const {
  Signal::Terms terms;
  terms.front().weight = 1;
  for (Signal::Term& term : terms) {
    std::ranges::transform(sides_, term.factors.begin(), [](const AxisFactors& side) {
      return [&side](Index index) {
        double sum = 1;
        for (const StencilPair& pair : side.stencil)
          sum += pair.weight * side.axis.response(pair.distance, index);
        return sum;
      };
    });
  }
  return Signal(std::move(terms));
}

Signal Reference::convolved() const {
  return assemble([&](const AxisFactors& side, const RandomSequence& field) {
    return [&side, plain = there_and_back(side.axis, field)](Index point) {
      Complex sum = plain(point);
      for (const StencilPair& pair : side.stencil) {
        sum += pair.weight * (side.axis.continued(plain, point - pair.distance) +
                              side.axis.continued(plain, point + pair.distance));
      }
      return sum;
    };
  });
}

Signal Reference::assemble(
    const std::function<Factor(const AxisFactors&, const RandomSequence&)>& make_factor) const {
  Signal::Terms terms;
  for (int term = 0; term < Signal::term_count; ++term) {
    terms[term].weight = weights_[term];
    std::ranges::transform(sides_, terms[term].factors.begin(),
                           [&](const AxisFactors& side) { return make_factor(side, side.sequences[term]); });
  }
  return Signal(std::move(terms));
}

Factor Reference::there_and_back(const Axis& axis, const RandomSequence& field) const {
  // Pruning may keep a mode without its opposite, and then it matters which half of a real field's spectrum
  // is stored.
  const bool any_is_pruned = std::ranges::any_of(sides_, &Axis::is_pruned, &AxisFactors::axis);
  if (!axis.is_pruned() && !(axis.is_halved() && any_is_pruned))
    return [&axis, &field](Index point) {
      return static_cast<double>(axis.period()) * axis.padded(field, point);
    };

  constexpr Index most_products = Index{1} << 28;
  if (axis.points() * axis.modes() > most_products) {
    fail(
        "with --kept, {} modes of an axis of {} points are too many to check; their product may be up to "
        "2^28",
        axis.modes(), axis.points());
  }
  const Factor spectrum = tabulated(axis.modes(), [&](Index index) { return axis.forward(field, index); });
  return tabulated(axis.points(), [&](Index point) { return axis.backward(spectrum, point); });
}

}  // namespace app
