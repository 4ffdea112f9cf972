// The narrow wire format: block floating point that halves the bytes sent. The host and the GPU get the same
// bits.
#pragma once

#include <cmath>
#include <cstring>

#include "kernels/math/anywhere.hpp"

namespace hyfft {

template <class Real>
struct FloatingPoint;

template <>
struct FloatingPoint<float> {
  using Word = unsigned;
  using SignedWord = int;
  static constexpr unsigned exponent_bits = 8;
  HYFFT_ANYWHERE static float round(float value) { return rintf(value); }
};

template <>
struct FloatingPoint<double> {
  using Word = unsigned long long;
  using SignedWord = long long;
  static constexpr unsigned exponent_bits = 11;
  HYFFT_ANYWHERE static double round(double value) { return rint(value); }
};

/// Two reals in the bytes of one, in block floating point: two signed integers, of 12 bits for floats and 26
/// for doubles, and the whole exponent of the larger as their scale. Larger blocks would keep more bits, but
/// a transform has their points in different threads. A value that is not finite makes both NaN.
template <class Real>
struct NarrowPair {
  using Word = typename FloatingPoint<Real>::Word;

  static constexpr unsigned word_bits = 8 * sizeof(Word);
  static constexpr unsigned exponent_bits = FloatingPoint<Real>::exponent_bits;
  static constexpr unsigned fraction_bits = word_bits - 1 - exponent_bits;
  static constexpr unsigned not_finite =
      (1U << exponent_bits) - 1;  // exponents are biased, as a real has them

  static constexpr unsigned width = (word_bits - exponent_bits) / 2;
  static constexpr int units_in_one = 1 << (width - 2);
  static constexpr int most_units = 2 * units_in_one - 1;

  Word bits = 0;

  [[nodiscard]] HYFFT_ANYWHERE static NarrowPair of(Real first, Real second) {
    const unsigned exponent = larger(larger(exponent_of(first), exponent_of(second)), 1);
    if (exponent == not_finite) return {not_finite};
    // It brings the larger value to between 2 and 4, and is a normal number for every exponent.
    const Real scale = with_exponent(not_finite - exponent);
    return {in_units(first * scale) << (word_bits - width) |
            in_units(second * scale) << (word_bits - 2 * width) | exponent};
  }

  [[nodiscard]] HYFFT_ANYWHERE Real operator[](unsigned which) const {
    using SignedWord = typename FloatingPoint<Real>::SignedWord;
    const auto units =
        static_cast<int>(static_cast<SignedWord>(bits << which * width) >> (word_bits - width));
    // Zero times infinity is NaN.
    return static_cast<Real>(units) * (Real{1} / units_in_one) *
           with_exponent(static_cast<unsigned>(bits) & not_finite);
  }

 private:
  HYFFT_ANYWHERE static unsigned larger(unsigned a, unsigned b) { return a > b ? a : b; }

  // The larger value must not be rounded up out of range.
  HYFFT_ANYWHERE static Word in_units(Real scaled) {
    int units = static_cast<int>(FloatingPoint<Real>::round(scaled * (Real{units_in_one} / 2)));
    units = units > most_units ? most_units : units;
    units = units < -most_units ? -most_units : units;
    return static_cast<unsigned>(units) & ((1U << width) - 1);
  }

  HYFFT_ANYWHERE static unsigned exponent_of(Real value) {
    Word word = 0;
    memcpy(&word, &value, sizeof word);
    return static_cast<unsigned>(word >> fraction_bits) & not_finite;
  }

  HYFFT_ANYWHERE static Real with_exponent(unsigned exponent) {
    const Word word = Word{exponent} << fraction_bits;
    Real value = 0;
    memcpy(&value, &word, sizeof value);
    return value;
  }
};

}  // namespace hyfft
