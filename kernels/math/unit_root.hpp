// Roots of unity of an order too high for a table.
#pragma once

#include <cmath>

#include "kernels/math/anywhere.hpp"

namespace hyfft {

template <class Real>
struct UnitRoot {
  Real re;
  Real im;

  /// exp(-2 pi i power / order), for a power below the order. `step` is 2 / order.
  [[nodiscard]] static HYFFT_ANYWHERE UnitRoot of(unsigned power, unsigned order, Real step) {
    // The smaller the angle, the less its rounding matters.
    const Real half_turns =
        step * static_cast<Real>(static_cast<int>((power > order / 2 ? order : 0) - power));
    UnitRoot root{};
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Real) == sizeof(float)) {
      sincospif(half_turns, &root.im, &root.re);
    } else {
      sincospi(half_turns, &root.im, &root.re);
    }
#else
    const double angle = M_PI * half_turns;
    root = {static_cast<Real>(std::cos(angle)), static_cast<Real>(std::sin(angle))};
#endif
    return root;
  }
};

}  // namespace hyfft
