#include "kernels/cuda/kernel_cache.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/fail.hpp"
#include "kernels/compose/composer.hpp"
#include "kernels/fft/plan/choice.hpp"

namespace hyfft::cuda {
namespace {

// One call of cuFFT transforms long real rows of a power of two in the time of a copy. hyfft's kernels store
// each mode or its mirror image, which on rows alone costs them a tenth more.
bool is_cufft_faster(const StepShape& shape) {
  constexpr Index shortest_row = 512;
  const Index row = shape.size[shape.halved];
  return shape.axes.count() == 1 && shape.halves() && shape.direction == Direction::forward &&
         row >= shortest_row && std::has_single_bit(static_cast<std::size_t>(row)) &&
         shape.load.largest().strides[shape.halved] == 1 &&
         shape.store.largest().strides[shape.halved] == 1 && compose::library_call(shape);
}

bool is_wanted(const StepShape& shape, Kernels kernels) {
  return kernels == Kernels::own || (kernels == Kernels::automatic && !is_cufft_faster(shape) &&
                                     Block{{}, shape.size}.volume() >= fewest_points_for_own_kernels);
}

// The parts on one GPU share its cache. They share its multiprocessors only if their steps are too small to
// fill it, and otherwise take turns. Kernels that run side by side do better with small radices, and so with
// short code and many threads, than the cost model expects from having seen each kernel alone.
fft::GpuLimits share_of(fft::GpuLimits gpu, const StepShape& shape, int parts) {
  constexpr Index bytes_per_multiprocessor = 65536;
  const Index bytes = Block{{}, shape.size}.volume() * size_of(shape.load.element);
  gpu.cache_bytes /= parts;
  if (parts > 1 && bytes < gpu.multiprocessors * bytes_per_multiprocessor) {
    gpu.multiprocessors = std::max(gpu.multiprocessors / parts, 1);
    gpu.radix = 16;
  }
  return gpu;
}

std::shared_ptr<const CompiledPlan> plan_and_compile(const StepShape& shape, const fft::GpuLimits& gpu_limits,
                                                     const KernelChoice& choice) {
  std::optional<fft::FftPlan> fft_plan = fft::choose_fft_plan(shape, gpu_limits);
  if (!fft_plan) return nullptr;
  return std::make_shared<const CompiledPlan>(fft::Launches(std::move(*fft_plan), gpu_limits),
                                              gpu_limits.target.architecture, choice);
}

}  // namespace

void KernelCache::anticipate(const StepShape& shape, const KernelChoice& choice) {
  if (!is_wanted(shape, choice.kernels) || std::ranges::count(requests_, shape, &Request::shape) > 0) return;
  const fft::GpuLimits share = share_of(gpu_limits_of(ordinal_), shape, choice.concurrent_parts);
  requests_.push_back({shape, std::async(std::launch::async, plan_and_compile, shape, share, choice)});
}

std::unique_ptr<Kernel> KernelCache::make(const StepShape& shape, const KernelChoice& choice) {
  anticipate(shape, choice);
  const auto request = std::ranges::find(requests_, shape, &Request::shape);
  if (request == requests_.end() || !request->compiled_plan.get()) return nullptr;
  try {
    if (std::unique_ptr<Kernel> kernel = make_own_kernel(request->compiled_plan.get())) return kernel;
    fft::GpuLimits share = share_of(gpu_limits_of(ordinal_), shape, choice.concurrent_parts);
    share.cluster_blocks = 1;
    request->compiled_plan = std::async(std::launch::deferred, plan_and_compile, shape, share, choice);
    return make(shape, choice);
  } catch (const Error& error) {
    choice.warn(fmt::format("cuFFT takes the place of hyfft's faster kernels, because {}", error.what()));
    return nullptr;
  }
}

}  // namespace hyfft::cuda
