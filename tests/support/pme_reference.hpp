// PME's influence function and sums by their definitions, in long double, sharing no code with the library.
#pragma once

#include <hyfft/pme.hpp>

#include "tests/support/reference.hpp"

namespace hyfft::test {

/// Draws a triclinic cell, left- or right-handed and aligned with no axis, whose Gaussian leaves some of
/// every mode.
Ewald random_ewald(const Index3& size, unsigned seed);

/// An entry of the matrix whose row `axis`, times a position, is the fractional coordinate along that axis.
long double inverse_entry(const Ewald& ewald, int axis, int component);

/// A box of the half spectrum of a grid.
struct PmeModes {
  Ewald ewald;
  Index3 size;
  Box box;

  [[nodiscard]] Grid influence(int order) const;

  struct Sums {
    PmeSums sums;
    double scale;  ///< the sum of the magnitudes of the modes' terms
  };
  [[nodiscard]] Sums sums(const Grid& influence, const Grid& charge) const;
  /// Fails the test unless `found` are the sums of the box. The tolerance is relative to their scale.
  void expect_sums(const PmeSums& found, const Grid& influence, const Grid& charge, double tolerance) const;
};

}  // namespace hyfft::test
