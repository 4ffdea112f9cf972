// The reciprocal-space part of smooth particle-mesh Ewald, on all ranks' parts.
#pragma once

#include <array>
#include <vector>

#include "apps/common/commands.hpp"
#include "apps/pme/system.hpp"

namespace app {

/// The stages, and then the whole step.
inline constexpr std::array time_names{"spread", "halo_add", "solve", "halo_fill", "gather", "step"};

struct Reciprocal {
  hyfft::PmeSums sums{};
  std::vector<Vector> forces{};
  std::array<double, time_names.size()> seconds{};  ///< of the slowest rank
};

/// Collective. Every rank gives the whole system and gets the whole result.
Reciprocal compute_reciprocal(const hyfft::Context& context, const System& system, const PmeRequest& request);

}  // namespace app
