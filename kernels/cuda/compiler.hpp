// Compiles hyfft's own FFT kernels with NVRTC, which is loaded when first needed. It needs no GPU.
#pragma once

#include <memory>
#include <string>

#include "kernels/fft/recipe.hpp"
#include "kernels/kernel.hpp"

namespace hyfft::cuda {

/// Machine code for a compute capability such as 90: from this process's memory, from the cache's folder, or
/// newly compiled. Any thread may call it. Throws if NVRTC is missing or fails.
std::shared_ptr<const std::string> compile(const fft::Recipe& recipe, int architecture,
                                           const KernelChoice& choice);

}  // namespace hyfft::cuda
