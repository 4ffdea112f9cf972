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

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "looking at a GPU");
  return value;
}

class OwnKernel final : public Kernel {
 public:
  explicit OwnKernel(std::shared_ptr<const CompiledPlan> compiled_plan)
      : compiled_plan_(std::move(compiled_plan)) {
    const std::vector<fft::Launch>& launches = compiled_plan_->launches.list();
    for (std::size_t i = 0; i < launches.size(); ++i)
      modules_.emplace_back(compiled_plan_->codes[i]->get(), "hyfft_pass", launches[i].shared_bytes);
    const std::vector<std::byte>& constants = compiled_plan_->launches.constants();
    constants_ = upload(constants.data(), constants.size());
  }

  [[nodiscard]] std::string name() const override {
    return fmt::format("hyfft's own, {} launch{}", modules_.size(), modules_.size() == 1 ? "" : "es");
  }
  [[nodiscard]] Index scratch_bytes() const override { return compiled_plan_->launches.scratch_bytes(); }

  void run(LaunchTarget target, const Operands& operands) override {
    for (std::size_t i = 0; i < modules_.size(); ++i) {
      const fft::Launch& launch = compiled_plan_->launches.list()[i];
      compiled_plan_->launches.bind(i, operands, constants_.get(), parameters_);
      if (launch.count_bytes > 0)
        check(launch_zeroing(target, parameters_.fused.counts, launch.count_bytes), "launching a transform");
      const bool may_start_early = compiled_plan_->architecture >= hopper && launch.count_bytes == 0;
      modules_[i].launch(launch.blocks, launch.configs[0].threads, target, &parameters_, may_start_early);
    }
    if (const std::optional partial_sums = compiled_plan_->launches.partial_sums(operands))
      launch_sums(target, *partial_sums, operands.sums);
  }

 private:
  std::shared_ptr<const CompiledPlan> compiled_plan_;
  std::vector<Module> modules_;
  std::shared_ptr<const std::byte> constants_;
  fft::AllParameters parameters_;
};

}  // namespace

int architecture_of(int ordinal) {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor, ordinal) +
         attribute(cudaDevAttrComputeCapabilityMinor, ordinal);
}

fft::GpuLimits gpu_limits_of(int ordinal) {
  return {.multiprocessors = attribute(cudaDevAttrMultiProcessorCount, ordinal),
          .shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, ordinal),
          .threads = attribute(cudaDevAttrMaxThreadsPerMultiProcessor, ordinal),
          .cache_bytes = attribute(cudaDevAttrL2CacheSize, ordinal)};
}

CompiledPlan::CompiledPlan(fft::Launches planned, int target, const KernelChoice& choice)
    : launches(std::move(planned)), architecture(target) {
  for (const fft::Launch& launch : launches.list())
    codes.push_back(compile(launch.configs, architecture, choice));
}

std::unique_ptr<Kernel> make_own_kernel(std::shared_ptr<const CompiledPlan> compiled_plan) {
  return std::make_unique<OwnKernel>(std::move(compiled_plan));
}

}  // namespace hyfft::cuda
