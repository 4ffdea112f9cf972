// Butterflies: short DFTs in registers. Coprime factors are split by Good and Thomas's algorithm, and others
// by Cooley and Tukey's. Small primes are summed directly, and larger ones take Rader's algorithm.
#pragma once

#include <vector>

#include "kernels/device/shape.hpp"
#include "kernels/ptx/real.hpp"

namespace hyfft::fft {

using Values = std::vector<ptx::Complex>;

/// Hermitian symmetry saves about half of the work.
enum class Symmetry {
  complex,
  real_input,
  real_output,  ///< only inputs up to half of the length are read
};

/// Input and output are in natural order.
Values butterfly(Values values, Direction direction, Symmetry symmetry = Symmetry::complex);

/// About how many instructions a complex butterfly has.
int count_instructions(int radix);

/// The same transform on the host, for tables.
std::vector<std::complex<long double>> transform_constants(
    const std::vector<std::complex<long double>>& values, Direction direction);

}  // namespace hyfft::fft
