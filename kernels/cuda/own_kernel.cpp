#include "kernels/cuda/own_kernel.hpp"

#include <fmt/format.h>

#include <utility>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/driver.hpp"
#include "kernels/cuda/graph.hpp"
#include "kernels/cuda/kernels.hpp"

namespace hyfft::cuda {
namespace {

constexpr int hopper = 90;

// The GPUs of architecture 12 have clusters and a Tensor Memory Accelerator too, but less than half of the
// shared memory.
bool has_hoppers_features(int major) { return major == 9 || major == 10; }

// Stores into other blocks that their barriers count came with CUDA 12.1.
constexpr int largest_cluster = CUDA_VERSION >= 12010 ? 16 : 1;

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "looking at a GPU");
  return value;
}

void encode(const fft::TensorShape& tensor, fft::Parameters& parameters) {
  constexpr std::size_t most_dimensions = 5;
  std::array<cuuint64_t, most_dimensions> extents{};
  std::array<cuuint64_t, most_dimensions> strides{};
  std::array<cuuint32_t, most_dimensions> box{};
  constexpr std::array<cuuint32_t, most_dimensions> steps{1, 1, 1, 1, 1};
  std::ranges::copy(tensor.extents, extents.begin());
  std::ranges::copy(tensor.strides, strides.begin());
  std::ranges::copy(tensor.box, box.begin());
  check(HYFFT_DRIVER(cuTensorMapEncodeTiled)(
            reinterpret_cast<CUtensorMap*>(parameters.tensor_map.data()),
            tensor.word_bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32 : CU_TENSOR_MAP_DATA_TYPE_UINT64,
            static_cast<cuuint32_t>(tensor.box.size()), parameters.arrays[fft::source], extents.data(),
            strides.data(), box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
            CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        "launching a transform");
}

class OwnKernel final : public Kernel {
 public:
  explicit OwnKernel(std::shared_ptr<const CompiledPlan> compiled_plan)
      : compiled_plan_(std::move(compiled_plan)) {
    const std::vector<fft::Launch>& launches = compiled_plan_->launches.list();
    for (std::size_t i = 0; i < launches.size(); ++i) {
      const fft::KernelCode& code = launches[i].code;
      modules_.emplace_back(
          compiled_plan_->codes[i]->get(), ptx::kernel_name,
          Grid{static_cast<unsigned>(code.blocks), static_cast<unsigned>(code.bounds.threads),
               static_cast<unsigned>(code.shared_bytes), static_cast<unsigned>(code.bounds.cluster_blocks)});
    }
    const std::vector<std::byte>& constants = compiled_plan_->launches.constants();
    constants_ = upload(constants.data(), constants.size());
  }

  [[nodiscard]] bool fits() const { return std::ranges::all_of(modules_, &Module::fits); }

  [[nodiscard]] std::string name() const override {
    const bool has_clusters =
        std::ranges::any_of(compiled_plan_->launches.list(),
                            [](const fft::Launch& launch) { return launch.code.bounds.cluster_blocks > 1; });
    return fmt::format("hyfft's own, {} launch{}{}", modules_.size(), modules_.size() == 1 ? "" : "es",
                       has_clusters ? " with clusters" : "");
  }
  [[nodiscard]] Index scratch_bytes() const override { return compiled_plan_->launches.scratch_bytes(); }

  void run(LaunchTarget target, const Operands& operands) override {
    for (std::size_t i = 0; i < modules_.size(); ++i) {
      const fft::Launch& launch = compiled_plan_->launches.list()[i];
      compiled_plan_->launches.bind(launch, operands, constants_.get(), parameters_);
      if (launch.code.tensor && parameters_.has_tensor_map != 0) encode(*launch.code.tensor, parameters_);
      const Index count_bytes = launch.ring.count_bytes();
      if (count_bytes > 0)
        check(launch_zeroing(target, parameters_.counts, count_bytes), "launching a transform");
      modules_[i].launch(target, &parameters_, compiled_plan_->architecture >= hopper && count_bytes == 0);
    }
    if (const std::optional partial_sums = compiled_plan_->launches.partial_sums(operands))
      launch_sums(target, *partial_sums, operands.sums);
  }

 private:
  std::shared_ptr<const CompiledPlan> compiled_plan_;
  std::vector<Module> modules_;
  std::shared_ptr<const std::byte> constants_;
  fft::Parameters parameters_;
};

}  // namespace

fft::GpuLimits gpu_limits_of(int ordinal) {
  const int major = attribute(cudaDevAttrComputeCapabilityMajor, ordinal);
  return {.multiprocessors = attribute(cudaDevAttrMultiProcessorCount, ordinal),
          .shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, ordinal),
          .threads = attribute(cudaDevAttrMaxThreadsPerMultiProcessor, ordinal),
          .cache_bytes = attribute(cudaDevAttrL2CacheSize, ordinal),
          .cluster_blocks = has_hoppers_features(major) ? largest_cluster : 1,
          .has_tensor_copies = has_hoppers_features(major),
          .target = {.architecture = 10 * major + attribute(cudaDevAttrComputeCapabilityMinor, ordinal),
                     .has_shared_fence = CUDA_VERSION >= 13000}};
}

CompiledPlan::CompiledPlan(fft::Launches planned, int target, const KernelChoice& choice)
    : launches(std::move(planned)), architecture(target) {
  for (const fft::Launch& launch : launches.list())
    codes.push_back(compile(launch.code.source, architecture, choice));
}

std::unique_ptr<Kernel> make_own_kernel(std::shared_ptr<const CompiledPlan> compiled_plan) {
  auto kernel = std::make_unique<OwnKernel>(std::move(compiled_plan));
  return kernel->fits() ? std::move(kernel) : nullptr;
}

}  // namespace hyfft::cuda
