#include "tests/support/pme_reference.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace hyfft::test {
namespace {

using Vector = std::array<long double, 3>;

long double cofactor(const Ewald& ewald, int row, int column) {
  const auto at = [&](int down, int across) -> long double {
    return ewald.cell[(row + down) % 3][(column + across) % 3];
  };
  return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
}

long double determinant(const Ewald& ewald) {
  long double sum = 0;
  for (int column = 0; column < 3; ++column) sum += ewald.cell[0][column] * cofactor(ewald, 0, column);
  return sum;
}

Vector vector_of(const PmeModes& modes, const Index3& point) {
  Vector m{};
  for (int axis = 0; axis < 3; ++axis) {
    const Index index = modes.box.lower[axis] + point[axis];
    const Index wavenumber = index < (modes.size[axis] + 1) / 2 ? index : index - modes.size[axis];
    for (int i = 0; i < 3; ++i)
      m[i] += wavenumber * cofactor(modes.ewald, axis, i) / determinant(modes.ewald);
  }
  return m;
}

long double square(const Vector& m) { return m[0] * m[0] + m[1] * m[1] + m[2] * m[2]; }

// The spline as a sum of truncated powers.
long double modulus(int order, Index index, Index size) {
  if (order % 2 == 1 && 2 * index == size)
    return (modulus(order, index - 1, size) + modulus(order, index + 1, size)) / 2;
  Precise sum;
  for (int knot = 1; knot < order; ++knot) {
    long double value = 0;
    for (int k = 0; k < knot; ++k)
      value += std::pow(-1.0L, k) * order * std::pow(static_cast<long double>(knot - k), order - 1) /
               (std::tgamma(k + 1.0L) * std::tgamma(order - k + 1.0L));
    sum += std::polar(value, 2 * pi * knot * index / size);
  }
  return std::norm(sum);
}

}  // namespace

Ewald random_ewald(const Index3& size, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> slant(-0.3, 0.3);
  Ewald ewald{.alpha = 0.5 + slant(random) / 2, .coulomb = 138.9};
  for (unsigned axis = 0; axis < 3; ++axis) {
    for (unsigned i = 0; i < 3; ++i) {
      const bool is_main = i == (seed % 2 == 0 ? axis : 2 - axis);
      ewald.cell[axis][i] = static_cast<double>(size[axis]) * (slant(random) + (is_main ? 1 : 0));
    }
  }
  return ewald;
}

long double inverse_entry(const Ewald& ewald, int axis, int component) {
  return cofactor(ewald, axis, component) / determinant(ewald);
}

Grid PmeModes::influence(int order) const {
  Grid grid(box.extents());
  std::array<std::vector<long double>, 3> moduli;
  for (int axis = 0; axis < 3; ++axis) {
    for (Index index = box.lower[axis]; index < box.upper[axis]; ++index)
      moduli[axis].push_back(modulus(order, index, size[axis]));
  }
  for_each_point({{}, grid.size}, [&](const Index3& point) {
    const long double m2 = square(vector_of(*this, point));
    if (m2 == 0) return;
    grid[point] = ewald.coulomb * std::exp(-pi * pi * m2 / ewald.alpha / ewald.alpha) /
                  (pi * std::abs(determinant(ewald)) * m2 * moduli[0][point[0]] * moduli[1][point[1]] *
                   moduli[2][point[2]]);
  });
  return grid;
}

PmeModes::Sums PmeModes::sums(const Grid& influence, const Grid& charge) const {
  constexpr std::array<std::array<int, 2>, 6> pairs{{{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
  long double energy = 0;
  long double scale = 0;
  std::array<long double, 6> virial{};
  for_each_point({{}, charge.size}, [&](const Index3& point) {
    const bool is_own_mirror = 2 * (box.lower[2] + point[2]) % size[2] == 0;
    const long double e = influence[point].real() * std::norm(charge[point]) / (is_own_mirror ? 2 : 1);
    const Vector m = vector_of(*this, point);
    const long double stretch =
        square(m) == 0 ? 0 : 2 * (1 / square(m) + pi * pi / ewald.alpha / ewald.alpha);
    energy += e;
    scale += std::abs(e) * (1 + stretch * square(m));
    for (std::size_t i = 0; i < pairs.size(); ++i)
      virial[i] += e * ((i < 3 ? 1 : 0) - stretch * m[pairs[i][0]] * m[pairs[i][1]]);
  });
  Sums all{{static_cast<double>(energy)}, static_cast<double>(scale)};
  std::ranges::copy(virial, all.sums.virial.begin());
  return all;
}

void PmeModes::expect_sums(const PmeSums& found, const Grid& influence, const Grid& charge,
                           double tolerance) const {
  const auto [expected, scale] = sums(influence, charge);
  EXPECT_LE(std::abs(found.energy - expected.energy), tolerance * scale);
  for (std::size_t i = 0; i < expected.virial.size(); ++i)
    EXPECT_LE(std::abs(found.virial[i] - expected.virial[i]), tolerance * scale) << "component " << i;
}

}  // namespace hyfft::test
