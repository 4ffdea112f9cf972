// PME's solve, between the forward and inverse butterflies of a convolution. The modes of one butterfly lie
// on a line in reciprocal space.
#pragma once

#include "kernels/fft/device/arrays.hpp"

namespace hyfft::fft {

/// Replaces the charge's modes by the conjugates of the potential's. `table` holds the influence function if
/// the kernel is given a table of it.
template <class Real, class Fixed, int Radix>
HYFFT_INLINE void solve(const Arrays<Real, Fixed>& arrays, Point point, Complex<Real> (&values)[Radix],
                        const Complex<Real> (&table)[Radix], const pme::Lattice<Real>& lattice,
                        pme::Moments& moments) {
  const Indices corner = arrays.grid.in_grid(arrays.frequency(point, 0));
  const auto modes_from = [&](int which) {
    return arrays.twiddles() + arrays.arguments.solve.tables[which] + corner[Fixed::config.solve.axes[which]];
  };
  const auto load = [](const Complex<Real>* place) {
    const Complex<Real> entry = load_constant(place);
    return pme::Mode<Real>{entry.re, entry.im};
  };
  pme::ModeLine<Real> line(lattice, load(modes_from(1)), load(modes_from(2)));
  const Complex<Real>* modes = modes_from(0);
  HYFFT_UNROLL
  for (int i = 0; i < Radix; ++i) {
    const pme::Mode<Real> mode = load(modes + i * Fixed::digit.frequency * Fixed::config.solve.stride);
    const auto vector = line.at(mode, i == 0);
    const Real influence = Fixed::config.table_reals == 0 ? line.influence(mode, vector) : table[i].re;
    if (Fixed::config.solve.sums != 0) line.count(vector, influence, values[i].re, values[i].im);
    values[i] = conjugate(values[i] * influence);
  }
  if (Fixed::config.solve.sums != 0) moments = moments + line.moments();
}

}  // namespace hyfft::fft
