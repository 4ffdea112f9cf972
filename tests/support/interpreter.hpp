// Runs hyfft's own FFT kernels on the host, from the very text that NVRTC compiles.
#pragma once

#include "kernels/fft/plan/launches.hpp"

namespace hyfft::test {

/// One launch, which need not be the very one that `launches` has.
void interpret(const fft::Launches& launches, const fft::Launch& launch, const Operands& operands);

/// All launches of a step, with what the GPU does before and after them.
void interpret(const fft::Launches& launches, const Operands& operands);

}  // namespace hyfft::test
