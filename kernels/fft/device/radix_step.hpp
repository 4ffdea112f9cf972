// One thread's arithmetic in a radix step: its butterflies, and the twiddle factors that join them to the
// next step.
#pragma once

#include "kernels/fft/device/twiddles.hpp"

namespace hyfft::fft {

/// Takes the values on side `start` to the other, in the order of `TileMap::spread`.
Values transform(const Pass& pass, const Twiddles& twiddles, int step, Side start,
                 const Butterfly& thread_butterfly, Values values);

}  // namespace hyfft::fft
