// Compiles hyfft's own FFT kernels with NVRTC, which is loaded when first needed. It needs no GPU.
#pragma once

#include <future>
#include <memory>
#include <span>
#include <string>

#include "kernels/device/kernel.hpp"
#include "kernels/fft/device/kernel_config.hpp"

namespace hyfft::cuda {

/// Machine code. Its `get` throws if NVRTC is missing or fails.
using Code = std::shared_future<std::string>;

/// For a compute capability such as 90: from this process's memory or, on another thread, from the cache's
/// folder or the compiler. Any thread may call it.
std::shared_ptr<const Code> compile(std::span<const fft::KernelConfig> configs, int architecture,
                                    const KernelChoice& choice);

}  // namespace hyfft::cuda
