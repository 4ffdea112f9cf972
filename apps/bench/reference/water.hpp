// Water-like atoms for the benchmark of whole PME steps, and their forces by plain loops.
#pragma once

#include <string>
#include <vector>

#include "apps/common/cell.hpp"
#include "apps/common/common.hpp"

namespace app {

struct Water {
  hyfft::Ewald ewald;
  std::vector<Vector> positions;  ///< single precision holds these and the charges exactly
  std::vector<double> charges;
};

/// Molecules with SPC/E's charges and density, turned at random, near the sites of a lattice. They are in the
/// lattice's order unless `arrangement` is "shuffled". A "slab" has them all in a third of the cell.
Water make_water(Index atoms, const Index3& size, const std::string& arrangement);

/// Spreads and gathers atom by atom in double precision, around a `PmeSolver` on that device.
std::vector<Vector> compute_forces_plainly(const Water& water, const Index3& size, int order,
                                           hyfft::Device device);

}  // namespace app
