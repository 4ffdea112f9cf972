#include "kernels/pme/influence.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/fail.hpp"

namespace hyfft::pme {
namespace {

using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}
double length(const Vector& a) { return std::hypot(a[0], a[1], a[2]); }
Vector times(const Vector& a, double factor) { return {a[0] * factor, a[1] * factor, a[2] * factor}; }
Vector unit(const Vector& a) { return times(a, 1 / length(a)); }
Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// Negative if the cell is left-handed.
double volume_of(const Ewald& ewald) { return dot(ewald.cell[0], cross(ewald.cell[1], ewald.cell[2])); }

/// What makes exp(-pi^2 m^2 / alpha^2) a power of two.
double scale_of(const Ewald& ewald) {
  return std::numbers::pi / ewald.alpha * std::sqrt(std::numbers::log2e);
}

Vector inverse_row(const Ewald& ewald, int axis) {
  return times(cross(ewald.cell[(axis + 1) % 3], ewald.cell[(axis + 2) % 3]), 1 / volume_of(ewald));
}

Vector reciprocal_vector(const Ewald& ewald, int axis) {
  return times(inverse_row(ewald, axis), scale_of(ewald));
}

double factor_of(const Ewald& ewald, Interaction interaction) {
  const double volume = std::abs(volume_of(ewald));
  if (interaction == Interaction::dispersion)
    return -std::pow(std::sqrt(std::numbers::pi) * ewald.alpha, 3) / volume;
  return ewald.coulomb * scale_of(ewald) * scale_of(ewald) / (std::numbers::pi * volume);
}

std::vector<double> spline_at_knots(int order) {
  std::vector<double> values(order);
  values[1] = 1;
  for (int degree = 2; degree < order; ++degree) {
    for (int i = degree; i > 0; --i) values[i] = (i * values[i] + (degree + 1 - i) * values[i - 1]) / degree;
  }
  return values;
}

// The modulus of a spline of odd order vanishes at Nyquist, where the MD codes take the mean of its two equal
// neighbours.
double squared_modulus(const std::vector<double>& spline, Index index, Index size) {
  if (spline.size() % 2 == 1 && 2 * index == size) --index;
  std::complex<double> sum;
  for (Index i = 0; i < std::ssize(spline); ++i) sum += spline[i] * root_of_unity(i * index, size);
  return std::norm(sum);
}

Geometry geometry_of(const Ewald& ewald, Interaction interaction, int line_axis) {
  const Vector line = reciprocal_vector(ewald, line_axis);
  const Vector next = reciprocal_vector(ewald, 1 - line_axis);
  const Vector halved = reciprocal_vector(ewald, 2);
  const Vector x = unit(line);
  const Vector z = unit(ewald.cell[2]);  // perpendicular to the other axes' reciprocal vectors
  const Vector y = cross(z, x);
  const auto lattice = [&]<class Real>(Real /*precision*/) {
    const auto along = [](const Vector& a, const Vector& b) { return static_cast<Real>(dot(a, b)); };
    return Lattice<Real>{.x = {along(x, line), along(x, next), along(x, halved)},
                         .y = {along(y, next), along(y, halved)},
                         .z = along(z, halved),
                         .factor = static_cast<Real>(factor_of(ewald, interaction))};
  };
  return {.in_single = lattice(float{}),
          .in_double = lattice(double{}),
          .frame = {{{x[0], x[1], x[2]}, {y[0], y[1], y[2]}, {z[0], z[1], z[2]}}}};
}

}  // namespace

std::vector<std::complex<double>> list_modes(const Influence& influence, int axis, Index count) {
  const Index size = influence.size[axis];
  const std::vector<double> spline =
      influence.order == 0 ? std::vector{1.0} : spline_at_knots(influence.order);
  std::vector<std::complex<double>> modes(count);
  for (Index i = 0; i < count; ++i) {
    const Index index = influence.corner[axis] + i;
    modes[i] = {static_cast<double>(2 * index < size ? index : index - size),
                1 / squared_modulus(spline, index, size)};
  }
  return modes;
}

ReciprocalCell reciprocal_cell_of(const Ewald& ewald, Interaction interaction) {
  ReciprocalCell cell{{geometry_of(ewald, interaction, 0), geometry_of(ewald, interaction, 1)}};
  for (int axis = 0; axis < grid_axes; ++axis) {
    const Vector row = inverse_row(ewald, axis);
    std::ranges::copy(row, cell.inverse.rows[axis]);
    std::ranges::copy(row, cell.inverse_in_single.rows[axis]);
  }
  return cell;
}

void check_cell(const std::array<Vector, 3>& cell, const char* name) {
  constexpr double flattest = 1e-9;
  const auto& [a, b, c] = cell;
  if (!std::isfinite(length(a) + length(b) + length(c)))
    fail("{} is {}, which holds a number that is not finite", name, cell);
  if (!(std::abs(dot(unit(a), cross(unit(b), unit(c)))) > flattest))
    fail("{} is {}, which is flat; its rows are the three edges", name, cell);
}

void check_ewald(const Ewald& ewald, const Index3& size, Element element, Interaction interaction) {
  check_cell(ewald.cell, "Ewald::cell");
  if (!std::isfinite(ewald.alpha) || ewald.alpha <= 0)
    fail("Ewald::alpha is {}, but it must be finite and above zero", ewald.alpha);
  if (!std::isfinite(ewald.coulomb)) fail("Ewald::coulomb is {}, but it must be finite", ewald.coulomb);

  const double largest = is_single(element) ? 1e30 : 1e300;
  const auto is_in_range = [&](double value) { return value > 1 / largest && value < largest; };
  bool fits = (ewald.coulomb == 0 && interaction == Interaction::coulomb) ||
              is_in_range(std::abs(factor_of(ewald, interaction)));
  for (int axis = 0; axis < grid_axes; ++axis) {
    const double shortest = scale_of(ewald) / length(ewald.cell[axis]);
    const double longest = length(reciprocal_vector(ewald, axis)) * static_cast<double>(size[axis]);
    fits = fits && is_in_range(shortest * shortest) && is_in_range(longest * longest);
  }
  if (!fits) {
    fail(
        "the influence function of the cell {}, with alpha {} and coulomb {}, is out of the range of {}; "
        "check their units",
        ewald.cell, ewald.alpha, ewald.coulomb, name_of(real_of(element)));
  }
}

}  // namespace hyfft::pme
