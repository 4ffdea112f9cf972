#include "apps/bench/reference/water.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace app {
namespace {

/// An atom's weights along one axis of a rectangular cell, and their derivatives by its position.
struct Stencil {
  Stencil(double position, double edge, Index size, int order) {
    const double place = position / edge * static_cast<double>(size);
    const double fraction = place - std::floor(place);
    weights[0] = 1;
    for (int degree = 1; degree < order; ++degree) {
      for (int i = degree; i >= 0; --i) {
        const double before = i > 0 ? weights[i - 1] : 0;
        slopes[i] = (weights[i] - before) * static_cast<double>(size) / edge;
        weights[i] = ((fraction + i) * weights[i] + (degree + 1 - i - fraction) * before) / degree;
      }
    }
    for (int i = 0; i < order; ++i)
      points[i] = ((static_cast<Index>(std::floor(place)) - i) % size + size) % size;
  }

  std::array<Index, 8> points{};
  std::array<double, 8> weights{};
  std::array<double, 8> slopes{};
};

/// Calls `visit(offset, weight, gradient)` for each point of an atom's stencil.
template <class Visit>
void for_each_stencil_point(const Vector& position, const Cell& cell, const Index3& size, int order,
                            const Visit& visit) {
  const auto along = [&](int axis) { return Stencil(position[axis], cell[axis][axis], size[axis], order); };
  const Stencil x = along(0);
  const Stencil y = along(1);
  const Stencil z = along(2);
  for (int i = 0; i < order; ++i) {
    for (int j = 0; j < order; ++j) {
      for (int k = 0; k < order; ++k) {
        visit((x.points[i] * size[1] + y.points[j]) * size[2] + z.points[k],
              x.weights[i] * y.weights[j] * z.weights[k],
              Vector{x.slopes[i] * y.weights[j] * z.weights[k], x.weights[i] * y.slopes[j] * z.weights[k],
                     x.weights[i] * y.weights[j] * z.slopes[k]});
      }
    }
  }
}

}  // namespace

Water make_water(Index atoms, const Index3& size, const std::string& arrangement) {
  constexpr double atoms_per_volume = 100.3;  // in nanometres
  constexpr double bond = 0.1;
  constexpr float hydrogen = 0.4238F;
  const double spacing =
      std::cbrt(static_cast<double>(atoms) / atoms_per_volume / static_cast<double>(Box{{}, size}.volume()));
  Water water{.ewald = {.alpha = 3.12, .coulomb = 138.935}, .positions = {}, .charges = {}};
  Index3 sites{};
  for (int axis = 0; axis < 3; ++axis) {
    water.ewald.cell[axis][axis] = spacing * static_cast<double>(size[axis]);
    sites[axis] = std::llround(std::ceil(water.ewald.cell[axis][axis] * std::cbrt(atoms_per_volume / 3)));
  }

  std::mt19937 random(1);
  std::uniform_real_distribution<double> jitter(0.2, 0.8);
  std::normal_distribution<double> normal;
  std::vector<Index> places(atoms);
  std::iota(places.begin(), places.end(), 0);
  if (arrangement == "shuffled") std::ranges::shuffle(places, std::mt19937(2));
  water.positions.resize(atoms);
  water.charges.resize(atoms);
  const double sites_per_atom = static_cast<double>(Box{{}, sites}.volume()) / static_cast<double>(atoms);
  Vector oxygen{};
  for (Index atom = 0; atom < atoms; ++atom) {
    const bool is_oxygen = atom % 3 == 0;
    auto site = static_cast<Index>(static_cast<double>(atom) * sites_per_atom);
    for (int axis = 2; is_oxygen && axis >= 0; site /= sites[axis--]) {
      const double edge = water.ewald.cell[axis][axis] / (axis == 2 && arrangement == "slab" ? 3 : 1);
      oxygen[axis] = (static_cast<double>(site % sites[axis]) + jitter(random)) * edge /
                     static_cast<double>(sites[axis]);
    }
    const Vector direction{normal(random), normal(random), normal(random)};
    const double scale = is_oxygen ? 0 : bond / std::sqrt(dot(direction, direction));
    for (int axis = 0; axis < 3; ++axis)
      water.positions[places[atom]][axis] = static_cast<float>(oxygen[axis] + scale * direction[axis]);
    water.charges[places[atom]] = is_oxygen ? -2 * hydrogen : hydrogen;
  }
  return water;
}

std::vector<Vector> compute_forces_plainly(const Water& water, const Index3& size, int order,
                                           hyfft::Device device) {
  std::vector<double> values(Box{{}, size}.volume());
  for (std::size_t atom = 0; atom < water.charges.size(); ++atom) {
    for_each_stencil_point(water.positions[atom], water.ewald.cell, size, order,
                           [&](Index offset, double weight, const Vector& /*gradient*/) {
                             values[offset] += water.charges[atom] * weight;
                           });
  }

  const hyfft::Context alone({device});
  hyfft::PmeSolver<double> solver(alone, {.size = size, .order = order, .in_place = true},
                                  {.effort = hyfft::Effort::instant});
  auto grid = solver.make_grid();
  grid.upload(0, values.data());
  solver.set_ewald(water.ewald);
  solver.solve(grid, grid);
  grid.download(0, values.data());

  std::vector<Vector> forces(water.charges.size());
  for (std::size_t atom = 0; atom < forces.size(); ++atom) {
    for_each_stencil_point(water.positions[atom], water.ewald.cell, size, order,
                           [&](Index offset, double /*weight*/, const Vector& gradient) {
                             for (int axis = 0; axis < 3; ++axis)
                               forces[atom][axis] -= water.charges[atom] * values[offset] * gradient[axis];
                           });
  }
  return forces;
}

}  // namespace app
