// hyfft's own FFT kernels on the host: any FFT plan with any design must give the reference's result.
#include <algorithm>
#include <ranges>

#include "kernels/fft/plan/choice.hpp"
#include "tests/support/interpreter.hpp"
#include "tests/support/steps.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::fft_units {
namespace {

void expect_right_on_host(const StepShape& shape, const fft::Launches& launches) {
  for (const Start start : list_starts(launches)) {
    expect_right(
        shape, launches.scratch_bytes(),
        [&](const Operands& operands, auto /*memory*/) { interpret(launches, operands); }, start);
  }
}

TEST(UnitFft, EveryButterflyAndSomeLongRows) {
  std::vector<Index> lengths{1001, 1009, 2187, 3025, 4096};
  std::ranges::copy(std::views::iota(2, 131), std::back_inserter(lengths));
  for (const Index length : lengths) {
    const Element complex = length % 3 == 0 || length == 4096 ? Element::complex64 : Element::complex32;
    for (const auto& [load, store] :
         {std::pair{complex, complex}, {real_of(complex), complex}, {complex, real_of(complex)}}) {
      SCOPED_TRACE(length);
      const StepShape shape = dense_shape({1, 1, length}, load, store);
      expect_right_on_host(shape, {fft::choose_fft_plan(shape, {}).value(), {}});
    }
  }
}

TEST(UnitFft, RandomFftPlansAndDesigns) {
  for (const PlannedStep& step : random_steps(seeds(25))) expect_right_on_host(step.shape, step.launches);
}

TEST(UnitFft, TwoFusedPassesOfBluesteinHaveTheirOwnTables) {
  StepShape shape = dense_shape({9, 71, 67}, Element::complex32, Element::complex32);
  shape.axes = 0b110;
  const fft::GpuLimits gpu{.cache_bytes = 330'000};
  int fused = 0;
  for (fft::FftPlan& fft_plan : fft::list_fft_plans(shape, gpu)) {
    fft::LaunchPlan& launch_plan = fft_plan.launch_plans[0];
    if (launch_plan.problems.size() == 1) continue;
    launch_plan.designs = fft::rank_designs(launch_plan, gpu, 1).begin()->second;
    expect_right_on_host(shape, {fft_plan, gpu});
    ++fused;
  }
  EXPECT_GT(fused, 0);
}

TEST(UnitFft, GridsTakeTwoLaunchesAndConvolutionsThree) {
  for (const Index side : {64, 216, 512}) {
    EXPECT_EQ(fft::choose_fft_plan(dense_shape({side, side, side}, Element::real32, Element::complex32), {})
                  .value()
                  .launch_plans.size(),
              2);
    StepShape convolution = dense_shape({side, side, side}, Element::real32, Element::real32);
    convolution.multipliers = {Element::real32};
    EXPECT_EQ(fft::choose_fft_plan(convolution, {}).value().launch_plans.size(), 3);
  }
}

TEST(UnitFft, LaunchesFitAV100AndAT4) {
  const fft::GpuLimits v100{80, 96 << 10, 2048, 6 << 20, 1, false, {70}};
  const fft::GpuLimits t4{40, 64 << 10, 1024, 4 << 20, 1, false, {75}};
  for (const fft::GpuLimits& gpu : {v100, t4}) {
    for (const StepShape& shape : {dense_shape({96, 96, 96}, Element::real32, Element::complex32),
                                   dense_shape({256, 256, 256}, Element::complex32, Element::complex32),
                                   dense_shape({512, 512, 512}, Element::complex64, Element::real64)}) {
      const fft::Launches launches(fft::choose_fft_plan(shape, gpu).value(), gpu);
      for (const fft::Launch& launch : launches.list()) {
        const ptx::Bounds& bounds = launch.code.bounds;
        EXPECT_LE(bounds.blocks_per_multiprocessor * launch.code.shared_bytes, gpu.shared_bytes);
        EXPECT_LE(bounds.blocks_per_multiprocessor * bounds.threads, gpu.threads);
        EXPECT_EQ(bounds.cluster_blocks, 1);
        EXPECT_FALSE(launch.code.tensor);
      }
    }
  }
}

TEST(UnitFft, OnlyAPrimeExceedsTheLimitOnRadices) {
  const auto find_largest = [](const Index3& size, const fft::GpuLimits& gpu) {
    const fft::FftPlan fft_plan =
        fft::choose_fft_plan(dense_shape(size, Element::complex32, Element::complex32), gpu).value();
    int largest = 0;
    for (const fft::LaunchPlan& launch_plan : fft_plan.launch_plans) {
      for (const auto& designs : std::views::values(fft::rank_designs(launch_plan, gpu, 20))) {
        const fft::Design& design = designs[0];
        for (int step = 0; step < design.steps.size(); ++step)
          largest = std::max(largest, design.count_points(step, fft::Side::positions));
      }
    }
    return largest;
  };
  EXPECT_GT(find_largest({32, 128, 128}, {}), 16);
  EXPECT_EQ(find_largest({32, 128, 128}, {.radix = 16}), 16);
  EXPECT_EQ(find_largest({1, 128, 116}, {.radix = 16}), 29);
}

TEST(UnitFft, TheLimitOnRadicesLeavesBluesteinsLongRowsAPlan) {
  const fft::GpuLimits quarter_of_t4{10, 64 << 10, 1024, 1 << 20, 1, false, {75}, 16};
  const StepShape shape = dense_shape({1, 16, 3967}, Element::complex32, Element::complex32);
  EXPECT_TRUE(fft::choose_fft_plan(shape, quarter_of_t4));
}

TEST(UnitFft, ALargeComplexConvolutionWorksInItsOutputs) {
  StepShape shape = dense_shape({1024, 512, 512}, Element::complex32, Element::complex32);
  shape.multipliers = {Element::real32, Element::complex32};
  shape.store.list.push_back(shape.store.list[0]);
  EXPECT_EQ(fft::choose_fft_plan(shape, {}).value().scratch_bytes, 0);
}

TEST(UnitFft, TakesAnyFactorsAndStridesButNoVeryLongRows) {
  const auto is_done = [](const Index3& size, const Coordinates& strides) {
    StepShape shape = dense_shape(size, Element::complex32, Element::complex32);
    shape.load.list[0].strides = strides;
    return fft::choose_fft_plan(shape, {}).has_value();
  };
  EXPECT_TRUE(is_done({1, 8, 4093}, {1, 4093, 1}));
  EXPECT_TRUE(is_done({1, 8, 16}, {1, 1, 8}));
  EXPECT_TRUE(is_done({1, 8, 16}, {1, Index{1} << 30, 1}));
  EXPECT_FALSE(is_done({1, 1, 16384}, {1, 1, 1}));
}

}  // namespace
}  // namespace hyfft::test::fft_units
