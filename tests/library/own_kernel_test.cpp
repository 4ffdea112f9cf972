// hyfft's own kernels on a GPU, one step at a time, and their replay as graphs.
#include "kernels/cuda/own_kernel.hpp"

#include <algorithm>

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
  for (const PlannedStep& step : random_steps(seeds(4))) {
    steps.emplace_back(step.shape,
                       std::make_shared<const cuda::CompiledPlan>(
                           step.launches, cuda::architecture_of(part().device().ordinal), KernelChoice{}));
  }
  for (const auto& [shape, compiled_plan] : steps) expect_right(shape, *cuda::make_own_kernel(compiled_plan));
}

/// Moves one byte in two copies, and counts how often it is launched.
class TwoHops final : public Kernel {
 public:
  explicit TwoHops(int& runs) : runs_(runs), hop_(owner().make_transfer(1)) {}

  [[nodiscard]] Index scratch_bytes() const override { return 1; }
  void run(LaunchTarget target, const Operands& operands) override {
    ++runs_;
    hop_->run(target, {operands.loads, {operands.scratch}});
    hop_->run(target, {{operands.scratch}, operands.stores});
  }

 private:
  int& runs_;
  std::unique_ptr<Kernel> hop_;
};

TEST_F(OwnKernel, AFewArraysAreReplayedAndManyAreStillRight) {
  const Part::Scope scope(part());
  const std::unique_ptr<Queue> queue = part().make_callers_queue();
  constexpr int rounds = 6;
  for (const int arrays : {1, 8, 20}) {
    int runs = 0;
    const auto kernel = part().make_replay(std::make_unique<TwoHops>(runs), {{Address{}}, {Address{}}});
    Mirror mirror(part(), 2 * arrays + 1);
    for (int round = 0; round < rounds; ++round) {
      for (int i = 0; i < arrays; ++i) mirror.host()[i] = static_cast<std::byte>(round + 7 * i);
      mirror.push();
      for (int i = 0; i < arrays; ++i)
        queue->launch(
            *kernel,
            {{mirror.address() + i}, {mirror.address() + arrays + i}, mirror.address() + 2 * arrays});
      mirror.pull();
      for (int i = 0; i < arrays; ++i)
        EXPECT_EQ(mirror.host()[arrays + i], static_cast<std::byte>(round + 7 * i));
    }
    EXPECT_EQ(runs, arrays * (arrays <= 8 ? 2 : rounds));
  }
}

}  // namespace
}  // namespace hyfft::test::own_kernel_tests
