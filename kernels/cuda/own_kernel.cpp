#include "kernels/cuda/own_kernel.hpp"

#include <fmt/format.h>

#include <utility>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/graph.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/device/cuda_driver.hpp"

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
  explicit OwnKernel(std::shared_ptr<const Blueprint> blueprint) : blueprint_(std::move(blueprint)) {
    const std::vector<fft::Launch>& launches = blueprint_->launches.list();
    for (std::size_t i = 0; i < launches.size(); ++i)
      modules_.emplace_back(blueprint_->codes[i]->get(), "hyfft_pass", launches[i].shared_bytes);
    const std::vector<std::byte>& constants = blueprint_->launches.constants();
    constants_ = upload(constants.data(), constants.size());
  }

  [[nodiscard]] std::string name() const override {
    return fmt::format("hyfft's own, {} launch{}", modules_.size(), modules_.size() == 1 ? "" : "es");
  }
  [[nodiscard]] Index scratch_bytes() const override { return blueprint_->launches.scratch_bytes(); }

  void run(LaunchTarget target, const Operands& operands) override {
    for (std::size_t i = 0; i < modules_.size(); ++i) {
      const fft::Launch& launch = blueprint_->launches.list()[i];
      blueprint_->launches.bind(i, operands, constants_.get(), parameters_);
      if (launch.count_bytes > 0)
        check(launch_zeroing(target, parameters_.relay.counts, launch.count_bytes), "launching a transform");
      const bool may_start_early = blueprint_->architecture >= hopper && launch.count_bytes == 0;
      modules_[i].launch(launch.blocks, launch.recipes[0].threads, target, &parameters_, may_start_early);
    }
    if (const std::optional tally = blueprint_->launches.tally(operands))
      launch_sums(target, *tally, operands.sums);
  }

 private:
  std::shared_ptr<const Blueprint> blueprint_;
  std::vector<Module> modules_;
  std::shared_ptr<const std::byte> constants_;
  fft::AllParameters parameters_;
};

}  // namespace

int architecture_of(int ordinal) {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor, ordinal) +
         attribute(cudaDevAttrComputeCapabilityMinor, ordinal);
}

fft::Hardware hardware_of(int ordinal) {
  return {attribute(cudaDevAttrMultiProcessorCount, ordinal),
          attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, ordinal),
          attribute(cudaDevAttrMaxThreadsPerMultiProcessor, ordinal),
          attribute(cudaDevAttrL2CacheSize, ordinal)};
}

Blueprint::Blueprint(fft::Launches planned, int target, const KernelChoice& choice)
    : launches(std::move(planned)), architecture(target) {
  for (const fft::Launch& launch : launches.list())
    codes.push_back(compile(launch.recipes, architecture, choice));
}

std::unique_ptr<Kernel> make_own_kernel(std::shared_ptr<const Blueprint> blueprint) {
  return std::make_unique<OwnKernel>(std::move(blueprint));
}

}  // namespace hyfft::cuda
