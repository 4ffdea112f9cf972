// Runs hyfft's own FFT kernels on the host, one thread after another: the very code that NVRTC compiles.
#pragma once

#include "kernels/fft/plan/launches.hpp"

namespace hyfft::test {

/// If a test sets it, it hears of each butterfly before it runs. Those of a phase run from the last to the
/// first, and each 32 are a warp's.
inline void (*observe_butterfly)(int number) = nullptr;

/// Throws if a block of a fused launch would wait for a later one.
void interpret(const fft::Launch& launch, const fft::AllParameters& parameters);

/// All launches of a step, with what the GPU does before and after them.
void interpret(const fft::Launches& launches, const Operands& operands);

}  // namespace hyfft::test
