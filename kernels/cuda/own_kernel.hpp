// Loads and launches the kernels of hyfft's own FFT on a GPU.
#pragma once

#include <memory>
#include <vector>

#include "kernels/cuda/compiler.hpp"
#include "kernels/fft/plan/launches.hpp"

namespace hyfft::cuda {

fft::GpuLimits gpu_limits_of(int ordinal);

/// An FFT plan with its machine code. Making one needs no GPU, and any thread may do it; compiling goes on in
/// the background.
struct CompiledPlan {
  CompiledPlan(fft::Launches planned, int target, const KernelChoice& choice);

  fft::Launches launches;
  int architecture;
  std::vector<std::shared_ptr<const Code>> codes;  ///< of each launch
};

/// For the current part. Throws if compiling has failed. Null if the GPU has no room for one of its
/// clusters, as under MPS with few multiprocessors.
std::unique_ptr<Kernel> make_own_kernel(std::shared_ptr<const CompiledPlan> compiled_plan);

}  // namespace hyfft::cuda
