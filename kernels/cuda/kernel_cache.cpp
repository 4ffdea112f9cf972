#include "kernels/cuda/kernel_cache.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "kernels/fft/plan/choice.hpp"

namespace hyfft::cuda {
namespace {

bool is_wanted(const StepShape& shape, Kernels kernels) {
  return kernels == Kernels::own ||
         (kernels == Kernels::automatic && Block{{}, shape.size}.volume() >= fewest_points_for_own_kernels);
}

// The parts on one GPU share its cache. They share its multiprocessors only if their steps are too small to
// fill it, and otherwise take turns.
fft::GpuLimits share_of(fft::GpuLimits gpu, const StepShape& shape, int parts) {
  constexpr Index bytes_per_multiprocessor = 65536;
  gpu.cache_bytes /= parts;
  if (Block{{}, shape.size}.volume() * size_of(shape.load.element) <
      gpu.multiprocessors * bytes_per_multiprocessor)
    gpu.multiprocessors = std::max(gpu.multiprocessors / parts, 1);
  return gpu;
}

std::shared_ptr<const CompiledPlan> plan_and_compile(const StepShape& shape, const fft::GpuLimits& gpu_limits,
                                                     int architecture, const KernelChoice& choice) {
  std::optional<fft::FftPlan> fft_plan = fft::choose_fft_plan(shape, gpu_limits);
  if (!fft_plan) return nullptr;
  return std::make_shared<const CompiledPlan>(fft::Launches(std::move(*fft_plan), gpu_limits), architecture,
                                              choice);
}

}  // namespace

void KernelCache::anticipate(const StepShape& shape, const KernelChoice& choice) {
  if (!is_wanted(shape, choice.kernels) || std::ranges::count(requests_, shape, &Request::shape) > 0) return;
  const fft::GpuLimits share = share_of(gpu_limits_of(ordinal_), shape, choice.concurrent_parts);
  requests_.push_back({shape, std::async(std::launch::async, plan_and_compile, shape, share,
                                         architecture_of(ordinal_), choice)});
}

std::unique_ptr<Kernel> KernelCache::make(const StepShape& shape, const KernelChoice& choice) {
  anticipate(shape, choice);
  const auto request = std::ranges::find(requests_, shape, &Request::shape);
  if (request == requests_.end() || !request->compiled_plan.get()) return nullptr;
  try {
    return make_own_kernel(request->compiled_plan.get());
  } catch (const Error& error) {
    choice.warn(fmt::format("cuFFT takes the place of hyfft's faster kernels, because {}", error.what()));
    return nullptr;
  }
}

}  // namespace hyfft::cuda
