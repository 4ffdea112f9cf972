// What a tile loads and stores, and where in it a butterfly lies.
#pragma once

#include "kernels/fft/window.hpp"

namespace hyfft::fft {

/// What a block works on.
template <class Real>
struct Job {
  const Arguments& arguments;
  const Cell* cells;
  Complex<Real>* shared;
  unsigned tile;
  Shifts shifts;
  pme::Moments& moments;                        ///< the thread's
  const pme::Lattice<Real>* lattice = nullptr;  ///< of a PME solve; on a GPU, the block's copy
};

/// The first point of a butterfly.
struct Point {
  Indices position;
  Indices frequency;
  int slot = 0;
  bool exists = false;
  /// In a real pass: no butterfly of the tile has the mirror images of this one's frequencies.
  bool lacks_mirror = false;
};

template <class Real, class Fixed>
struct Arrays {
  HYFFT_INLINE explicit Arrays(Job<Real> job)
      : arguments(job.arguments),
        loops(loops_of(job)),
        from(arguments, job.cells, loops, job.shifts.from),
        to(arguments, job.cells, loops, job.shifts.to),
        table(arguments, job.cells, loops, 0),
        grid(arguments, job.cells, loops, 0) {}

  [[nodiscard]] static HYFFT_INLINE Indices loops_of(Job<Real> job) {
    const auto [rest, first] = job.arguments.loops[0].divide(job.tile);
    const auto [third, second] = job.arguments.loops[1].divide(rest);
    return {first, second, third};
  }

  [[nodiscard]] static HYFFT_INLINE Spot position(Point point, int i) {
    return {point.position, Fixed::digit.span, i * Fixed::digit.position};
  }
  [[nodiscard]] static HYFFT_INLINE Spot frequency(Point point, int i) {
    return {point.frequency, Fixed::digit.span, i * Fixed::digit.frequency};
  }

  [[nodiscard]] HYFFT_INLINE const Complex<Real>* twiddles() const {
    return static_cast<const Complex<Real>*>(arguments.twiddles);
  }

  [[nodiscard]] HYFFT_INLINE Complex<Real> scaled(Complex<Real> value) const {
    return Fixed::recipe.scales == 0 ? value : value * arguments.scale.template as<Real>();
  }

  const Arguments& arguments;
  Indices loops;  ///< the tile's index in each
  Window<Fixed, source> from;
  Window<Fixed, target> to;
  Window<Fixed, multiplier> table;
  Window<Fixed, places> grid;
};

}  // namespace hyfft::fft
