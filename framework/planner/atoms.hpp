// The schedule of a call from atoms to forces: spread, add the ghost cells, solve, fill them, and gather. The
// grid is hyfft's own memory. The atoms are in no region, since only their own part's steps touch them.
#pragma once

#include "framework/planner/decomposition.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// `convolution` is in place, and the boxes of its field take the place of `mesh.owned`.
Schedule make_atoms_schedule(const Decomposition& convolution, MeshShape mesh, const Machine& machine,
                             const Rank& rank);

}  // namespace hyfft::planner
