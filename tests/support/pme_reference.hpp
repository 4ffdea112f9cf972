// PME's influence function and sums by their definitions, in long double, sharing no code with the library.
#pragma once

#include <hyfft/pme.hpp>

#include "tests/support/reference.hpp"

namespace hyfft::test {

/// Draws a triclinic cell, left- or right-handed and aligned with no axis, whose Gaussian leaves some of
/// every mode.
Ewald random_ewald(const Index3& size, unsigned seed);

/// A box of the half spectrum of a grid.
struct PmeModes {
  Ewald ewald;
  Index3 size;
  Box box;

  [[nodiscard]] Grid influence(int order) const;
  /// Fails the test unless `sums` are those of the box. The tolerance is relative to the sum of the
  /// magnitudes of the modes' energies.
  void expect_sums(const PmeSums& sums, const Grid& influence, const Grid& charge, double tolerance) const;
};

}  // namespace hyfft::test
