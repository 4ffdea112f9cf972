// Lays a tile out in shared memory, with padding against bank conflicts.
#pragma once

#include "kernels/fft/device/design.hpp"

namespace hyfft::fft {

/// Sets each digit's stride, so that the tile takes at most `room` elements.
void lay_out_shared_memory(const PassProblem& problem, Design& design, Index room);

}  // namespace hyfft::fft
