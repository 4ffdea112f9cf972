// Charges in a periodic cell, and how their Ewald sum is to be taken.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "apps/common/cell.hpp"
#include "apps/common/common.hpp"

namespace app {

// Every rank holds all atoms.
constexpr Index most_atoms = Index{1} << 24;
constexpr Index most_grid_points = Index{1} << 30;

using Virial = std::array<double, 6>;

struct System {
  hyfft::Ewald ewald{};
  Index3 grid{};
  int order = 0;
  std::vector<Vector> positions{};
  std::vector<double> charges{};

  /// What the result should be, as far as that is known.
  struct {
    std::optional<double> energy;
    std::optional<Virial> virial;
    std::vector<Vector> forces;
  } reference{};
};

/// That many copies along each edge, in C order, with the grid's spacing kept. Throws beyond the limits.
System replicated(const System& system, const Index3& copies);

}  // namespace app
