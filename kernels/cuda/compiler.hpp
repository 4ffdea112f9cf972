// Compiles hyfft's own FFT kernels with NVRTC, which is loaded when first needed. It needs no GPU.
#pragma once

#include <future>
#include <memory>
#include <string>

#include "kernels/device/kernel.hpp"

namespace hyfft::cuda {

/// Machine code. Its `get` throws if NVRTC is missing or fails.
using Code = std::shared_future<std::string>;

/// Returns the code for a compute capability such as 90. Unless this process already has it, another thread
/// reads it from the disk cache or compiles it. Any thread may call this.
std::shared_ptr<const Code> compile(const std::string& source, int architecture, const KernelChoice& choice);

}  // namespace hyfft::cuda
