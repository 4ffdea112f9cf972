// Cosine and sine transforms of types 1 to 3 as real FFTs that load and store their points in another order.
//
// Type 1 is the spectrum of the line extended by its mirror image. Type 2, by Makhoul's algorithm, is that of
// the even points followed by the odd ones backwards: once mode k is multiplied by exp(-2 pi i k / 4n), its
// real part is result k, and its imaginary part is minus result n - k. Type 3 is type 2 in reverse.
#pragma once

#include "kernels/fft/device/point.hpp"

namespace hyfft::fft {

Loader real_to_real(const PassProblem& problem, ptx::Tables& tables, const Loader& loader);
Storer real_to_real(const PassProblem& problem, ptx::Tables& tables, const Storer& storer);

}  // namespace hyfft::fft
