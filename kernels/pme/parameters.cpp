// For uncorrelated charges, the mean square error of the forces is proportional to the squared error of the
// force between two of them, integrated over all space. That holds for the cutoff and for the grid alike, so
// their balance does not depend on the system.
#include "kernels/pme/parameters.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hyfft::pme {
namespace {

using std::numbers::pi;

/// The greatest x in the range at which a condition holds, if it holds up to some x and then no more.
template <class Condition>
double bisect(double low, double high, const Condition& holds) {
  constexpr int halvings = 50;
  for (int i = 0; i < halvings; ++i) {
    const double middle = std::sqrt(low * high);
    (holds(middle) ? low : high) = middle;
  }
  return low;
}

/// By the midpoint rule, from zero.
template <class Function>
double integrate(double end, const Function& function) {
  constexpr int steps = 48;
  double sum = 0;
  for (int i = 0; i < steps; ++i) sum += function((i + 0.5) * end / steps);
  return sum * end / steps;
}

/// One interaction, in units in which alpha is 1.
struct Split {
  bool is_coulomb;

  /// The share of the pair potential that the direct sum takes.
  [[nodiscard]] double direct_share(double r) const {
    return is_coulomb ? std::erfc(r) : std::exp(-r * r) * (1 + r * r + std::pow(r, 4) / 2);
  }

  [[nodiscard]] double direct_force(double r) const {
    const double gaussian = std::exp(-r * r);
    return is_coulomb ? direct_share(r) / (r * r) + 2 * gaussian / (std::sqrt(pi) * r)
                      : 6 * direct_share(r) / std::pow(r, 7) + gaussian / r;
  }

  /// The Fourier transform of the rest of the potential.
  [[nodiscard]] double reciprocal(double k) const {
    const double b = k / 2;
    const double gaussian = std::exp(-b * b);
    if (is_coulomb) return 4 * pi * gaussian / (k * k);
    return std::pow(pi, 1.5) / 3 * (gaussian - 2 * b * b * (gaussian - std::sqrt(pi) * b * std::erfc(b)));
  }

  [[nodiscard]] double cutoff_error(double cutoff) const {
    return integrate(3, [&](double beyond) {
      return 4 * pi * std::pow((cutoff + beyond) * direct_force(cutoff + beyond), 2);
    });
  }

  // Along each axis, a spline gives a wave an alias, both in spreading and in gathering. The force takes the
  // gradient of the second. A wave that the grid cannot hold is lost.
  [[nodiscard]] double grid_error(double spacing, int order) const {
    constexpr double last_wave = 14;
    const double period = 2 * pi / spacing;
    const auto in_plane = [&](double along) {
      const double alias = period - along;
      const bool is_lost = along >= alias;
      return integrate(last_wave, [&](double across) {
        const double k_squared = along * along + across * across;
        const double error =
            is_lost ? k_squared
                    : std::pow(along / alias, 2 * order) * (k_squared + alias * alias + across * across);
        return 2 * pi * across * std::pow(reciprocal(std::sqrt(k_squared)), 2) * error;
      });
    };
    constexpr int axes_and_signs = 6;
    return axes_and_signs * integrate(last_wave, in_plane) / std::pow(2 * pi, 3);
  }
};

}  // namespace

Splitting choose_splitting(double tolerance, int order, Interaction interaction) {
  const Split split{interaction == Interaction::coulomb};
  const double cutoff = bisect(0.1, 10, [&](double r) { return split.direct_share(r) > tolerance; });
  const double allowed = split.cutoff_error(cutoff);
  const double spacing = bisect(1e-7, 2, [&](double h) { return split.grid_error(h, order) <= allowed; });
  return {.alpha = cutoff, .spacing = spacing / cutoff};
}

Index next_fast_length(Index length) {
  Index least = 2 * length;
  for (Index sevens = 1; sevens < least; sevens *= 7) {
    for (Index fives = sevens; fives < least; fives *= 5) {
      for (Index threes = fives; threes < least; threes *= 3) {
        Index candidate = threes;
        while (candidate < length) candidate *= 2;
        least = std::min(least, candidate);
      }
    }
  }
  return least;
}

}  // namespace hyfft::pme
