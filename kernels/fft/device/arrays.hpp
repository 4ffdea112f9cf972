// The arrays that one block loads and stores, and the indices of a butterfly's points in them.
#pragma once

#include "kernels/fft/device/window.hpp"

namespace hyfft::fft {

/// What a block works on.
template <class Real>
struct BlockContext {
  const PassArguments& arguments;
  const Subarray* subarrays;
  Complex<Real>* shared;
  unsigned tile;
  Shifts shifts;
  pme::Moments& moments;                        ///< this thread's share of a PME solve's sums
  const pme::Lattice<Real>* lattice = nullptr;  ///< of a PME solve; on a GPU, the block's copy
};

/// The first point of a butterfly: its indices in the field and in the spectrum, and its slot in shared
/// memory.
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
  HYFFT_INLINE explicit Arrays(BlockContext<Real> context)
      : arguments(context.arguments),
        loops(loops_of(context)),
        from(arguments, context.subarrays, loops, context.shifts.from),
        to(arguments, context.subarrays, loops, context.shifts.to),
        table(arguments, context.subarrays, loops, 0),
        grid(arguments, context.subarrays, loops, 0) {}

  [[nodiscard]] static HYFFT_INLINE Indices loops_of(BlockContext<Real> context) {
    const auto [rest, first] = context.arguments.loops[0].divide(context.tile);
    const auto [third, second] = context.arguments.loops[1].divide(rest);
    return {first, second, third};
  }

  [[nodiscard]] static HYFFT_INLINE TilePoint position(Point point, int i) {
    return {point.position, Fixed::digit.span, i * Fixed::digit.position};
  }
  [[nodiscard]] static HYFFT_INLINE TilePoint frequency(Point point, int i) {
    return {point.frequency, Fixed::digit.span, i * Fixed::digit.frequency};
  }

  [[nodiscard]] HYFFT_INLINE const Complex<Real>* twiddles() const {
    return static_cast<const Complex<Real>*>(arguments.twiddles);
  }

  [[nodiscard]] HYFFT_INLINE Complex<Real> scaled(Complex<Real> value) const {
    return Fixed::config.scales == 0 ? value : value * arguments.scale.template as<Real>();
  }

  const PassArguments& arguments;
  Indices loops;  ///< the tile's index in each of the pass's loops
  Window<Fixed, source> from;
  Window<Fixed, target> to;
  Window<Fixed, multiplier> table;
  Window<Fixed, places> grid;
};

}  // namespace hyfft::fft
