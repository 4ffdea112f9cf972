// Granlund and Montgomery's division by an invariant integer, as a multiplication and a shift.
#pragma once

#include "kernels/math/anywhere.hpp"

namespace hyfft {

/// Exact for dividends below 2^31.
struct Divisor {
  unsigned value = 1;
  unsigned multiplier = 1;
  unsigned shift = 0;

  static constexpr Divisor of(long long value) {
    unsigned shift = 0;
    while (1LL << shift < value) ++shift;
    return {static_cast<unsigned>(value), static_cast<unsigned>((((1LL << shift) - value) << 32) / value + 1),
            shift};
  }

  struct Division {
    unsigned quotient;
    unsigned remainder;
  };

  [[nodiscard]] HYFFT_ANYWHERE Division divide(unsigned n) const {
    const unsigned quotient =
        (static_cast<unsigned>(static_cast<unsigned long long>(n) * multiplier >> 32U) + n) >> shift;
    return {quotient, n - quotient * value};
  }
};

}  // namespace hyfft
