// Stands in for atoms in the PME examples: one wave of charge, whose potential and energy are known.
#pragma once

#include <cmath>
#include <cstdio>
#include <hyfft/hyfft.hpp>
#include <vector>

namespace wave {

constexpr hyfft::Index3 size{48, 40, 36};
constexpr hyfft::Index3 mode{1, 2, 3};
constexpr hyfft::Ewald ewald{{{{4.8, 0, 0}, {0, 4.0, 0}, {0, 0, 3.6}}}, 3.1, 138.935};
constexpr auto points = static_cast<double>(hyfft::Box{{}, size}.volume());

inline double angle(int axis) {
  return 2 * M_PI * static_cast<double>(mode[axis]) / static_cast<double>(size[axis]);
}

/// At that mode, for splines of order 4.
inline double influence() {
  double square = 0;
  double volume = 1;
  double modulus = 1;
  for (int axis = 0; axis < 3; ++axis) {
    square += std::pow(static_cast<double>(mode[axis]) / ewald.cell[axis][axis], 2);
    volume *= ewald.cell[axis][axis];
    modulus *= std::pow((2 + std::cos(angle(axis))) / 3, 2);
  }
  return ewald.coulomb * std::exp(-std::pow(M_PI / ewald.alpha, 2) * square) /
         (M_PI * volume * square * modulus);
}

template <class Visitor>
void for_each_point(const hyfft::Box& box, Visitor visitor) {
  for (hyfft::Index x = box.lower[0]; x < box.upper[0]; ++x) {
    for (hyfft::Index y = box.lower[1]; y < box.upper[1]; ++y) {
      for (hyfft::Index z = box.lower[2]; z < box.upper[2]; ++z) visitor(hyfft::Index3{x, y, z});
    }
  }
}

/// Dense and in C order. The box may reach beyond the grid.
inline std::vector<float> charges(const hyfft::Box& box) {
  std::vector<float> values;
  for_each_point(box, [&](const hyfft::Index3& point) {
    double phase = 0;
    for (int axis = 0; axis < 3; ++axis) phase += angle(axis) * static_cast<double>(point[axis]);
    values.push_back(static_cast<float>(std::cos(phase)));
  });
  return values;
}

inline bool is_close(const char* what, double found, double expected) {
  if (std::abs(found - expected) < 1e-4) return true;
  std::fprintf(stderr, "%s is %g of the wave's, not %g\n", what, found, expected);
  return false;
}

inline bool has_potential(const hyfft::Box& box, const std::vector<float>& potential) {
  const std::vector<float> shape = charges(box);
  const double amplitude = influence() * points;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (!is_close("a potential", potential[i] / amplitude, shape[i])) return false;
  }
  return true;
}

inline bool has_energy(double energy) {
  return is_close("the energy", energy / (influence() * points * points / 4), 1);
}

}  // namespace wave
