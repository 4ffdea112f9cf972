// A sequence of random reals whose Fourier coefficients are cheap to compute, however long it is.
#pragma once

#include <complex>
#include <functional>
#include <random>
#include <vector>

#include "apps/common/common.hpp"

namespace app {

using Complex = std::complex<double>;

/// Sums `term(0)` to `term(count - 1)` in long double, so that the error does not grow with the count.
template <class Term>
Complex careful_sum(Index count, const Term& term) {
  std::complex<long double> sum;
  for (Index i = 0; i < count; ++i) sum += term(i);
  return Complex(sum);
}

/// Each entry is a product of random weights, one for each digit of its index, and none is near zero. A sum
/// over all indices is then a product of short sums. A short sequence has one digit, and so no structure.
class RandomSequence {
 public:
  RandomSequence(Index length, std::mt19937_64& random);

  [[nodiscard]] double operator[](Index index) const;

  /// The sum of `(*this)[j] * power(j)`, where `power(j)` is z^j for some z on the unit circle. With several
  /// digits, its relative error is about 1e-15.
  [[nodiscard]] Complex polynomial(const std::function<Complex(Index)>& power) const;

 private:
  struct IndexDigit {
    Index place;
    Index last;  ///< its value in the last index
    std::vector<double> weights;
  };

  std::vector<IndexDigit> digits_;  // the lowest first
};

}  // namespace app
