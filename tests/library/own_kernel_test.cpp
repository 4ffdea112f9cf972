// hyfft's own kernels on a GPU, one step at a time.
#include "kernels/cuda/own_kernel.hpp"

#include <cstdlib>

#include "kernels/device/devices.hpp"
#include "tests/support/steps.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::own_kernel_tests {
namespace {

class OwnKernel : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!on_gpu() || ranks() > 1) GTEST_SKIP() << "it needs --device=gpu, and one rank is enough";
    parts_ = open_parts(devices(1));
  }

  [[nodiscard]] const Part& part() const { return *parts_[0]; }

 private:
  Parts parts_;
};

TEST_F(OwnKernel, RandomFftPlansAndDesigns) {
  const Part::Scope scope(part());
  std::vector<std::pair<StepShape, std::shared_ptr<const cuda::CompiledPlan>>> steps;
  const fft::GpuLimits gpu = cuda::gpu_limits_of(part().device().ordinal);
  for (const PlannedStep& step : random_steps(seeds(4), gpu)) {
    steps.emplace_back(step.shape, std::make_shared<const cuda::CompiledPlan>(
                                       step.launches, gpu.target.architecture, KernelChoice{}));
  }
  std::size_t runs = 0;
  for (const auto& [shape, compiled_plan] : steps) {
    const std::unique_ptr<Kernel> kernel = cuda::make_own_kernel(compiled_plan);
    // With few multiprocessors a large cluster has no room, and the library would plan the step again.
    if (!kernel && std::getenv("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE") != nullptr) continue;
    ++runs;
    ASSERT_TRUE(kernel) << "the GPU has no room for a cluster";
    for (const Start start : list_starts(compiled_plan->launches)) expect_right(shape, *kernel, start);
  }
  EXPECT_GT(2 * runs, steps.size());
}

}  // namespace
}  // namespace hyfft::test::own_kernel_tests
