// The choice of alpha and of the grid's spacing, from estimates of the errors in the forces.
#pragma once

#include <hyfft/types.hpp>

namespace hyfft::pme {

/// For a cutoff of 1.
struct Splitting {
  double alpha = 0;
  double spacing = 0;
};

Splitting choose_splitting(double tolerance, int order, Interaction interaction);

/// The least length from `length` on with no prime factor above 7.
Index next_fast_length(Index length);

}  // namespace hyfft::pme
