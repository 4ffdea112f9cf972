// Cardinal B-splines, by the recursion of Cox and de Boor.
#pragma once

#include <type_traits>

#include "kernels/math/anywhere.hpp"

namespace hyfft::pme {

constexpr int lowest_order = 4;
constexpr int highest_order = 8;

/// Calls `visitor` with the order as a constant, so that loops unroll and weights stay in registers.
template <int Order = lowest_order, class Visitor>
auto with_order(int order, const Visitor& visitor) {
  if constexpr (Order < highest_order) {
    if (order > Order) return with_order<Order + 1>(order, visitor);
  }
  return visitor(std::integral_constant<int, Order>{});
}

/// How far to unroll the loop over a stencil's planes. The code of a whole large stencil would overflow a
/// GPU's instruction cache.
template <int Order>
constexpr int unrolled_planes = Order <= 5 ? Order : 1;

template <class Real, int Order>
struct Spline {
  Real weights[Order]{1};
  Real slopes[Order]{};  ///< their derivatives by the fraction

  /// The atom lies at `fraction` of the way from one point to the next.
  HYFFT_ANYWHERE explicit Spline(Real fraction) {
    HYFFT_UNROLL(Order)
    for (int order = 2; order < Order; ++order) raise_to(order, fraction);
    HYFFT_UNROLL(Order)
    for (int i = 0; i < Order; ++i) slopes[i] = (i == 0 ? 0 : weights[i - 1]) - weights[i];
    raise_to(Order, fraction);
  }

 private:
  HYFFT_ANYWHERE void raise_to(int order, Real fraction) {
    const Real scale = Real{1} / static_cast<Real>(order - 1);
    weights[order - 1] = scale * fraction * weights[order - 2];
    HYFFT_UNROLL(Order)
    for (int i = order - 2; i > 0; --i) {
      weights[i] = scale * ((fraction + static_cast<Real>(order - 1 - i)) * weights[i - 1] +
                            (static_cast<Real>(i + 1) - fraction) * weights[i]);
    }
    weights[0] *= scale * (1 - fraction);
  }
};

}  // namespace hyfft::pme
