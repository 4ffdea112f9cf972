// A cosine or sine transform as a complex FFT with pre- and post-processing: Makhoul's algorithm for types 2
// to 4, and symmetric extension for type 1.
#pragma once

#include "kernels/device/shape.hpp"

namespace hyfft {

/// It is linear over the complex numbers, and so serves real and complex fields alike.
struct Embedding {
  Index period = 0;       ///< the length of the Fourier transform: n, except for type 1
  WeightedSums before{};  ///< one for each of its points
  WeightedSums after{};   ///< one for each of the n results
};

Embedding embed(Kind kind, Index n);

}  // namespace hyfft
