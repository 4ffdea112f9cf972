// A cosine or sine transform as a complex Fourier transform, with points mixed before it and after it.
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
