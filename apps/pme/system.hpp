// Charges in a periodic cell, and the parameters of their Ewald sum.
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

constexpr int lowest_order = 4;
constexpr int highest_order = 8;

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

/// Replicates the cell `copies` times along each edge, in C order, and keeps the grid's spacing. Throws if
/// the result has too many atoms or grid points.
System replicated(const System& system, const Index3& copies);

}  // namespace app
