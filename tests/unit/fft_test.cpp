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
  expect_right(shape, launches.scratch_bytes(),
               [&](const Operands& operands, auto /*memory*/) { interpret(launches, operands); });
}

TEST(UnitFft, EveryButterflyAndSomeLongRows) {
  std::vector<Index> lengths{1001, 2187, 3025, 4096};
  std::ranges::copy_if(std::views::iota(2, 131), std::back_inserter(lengths), fft::is_smooth);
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
  const fft::GpuLimits v100{
      .multiprocessors = 80, .shared_bytes = 96 << 10, .threads = 2048, .cache_bytes = 6 << 20};
  const fft::GpuLimits t4{
      .multiprocessors = 40, .shared_bytes = 64 << 10, .threads = 1024, .cache_bytes = 4 << 20};
  for (const fft::GpuLimits& gpu : {v100, t4}) {
    for (const StepShape& shape : {dense_shape({96, 96, 96}, Element::real32, Element::complex32),
                                   dense_shape({256, 256, 256}, Element::complex32, Element::complex32),
                                   dense_shape({512, 512, 512}, Element::complex64, Element::real64)}) {
      const fft::Launches launches(fft::choose_fft_plan(shape, gpu).value(), gpu);
      for (const fft::Launch& launch : launches.list()) {
        const fft::KernelConfig& config = launch.configs[0];
        EXPECT_LE(Index{config.blocks_per_multiprocessor} * launch.shared_bytes, gpu.shared_bytes);
        EXPECT_LE(config.blocks_per_multiprocessor * config.threads, gpu.threads);
      }
    }
  }
}

TEST(UnitFft, ALargeComplexConvolutionWorksInItsOutputs) {
  StepShape shape = dense_shape({1024, 512, 512}, Element::complex32, Element::complex32);
  shape.multipliers = {Element::real32, Element::complex32};
  shape.store.list.push_back(shape.store.list[0]);
  EXPECT_EQ(fft::choose_fft_plan(shape, {}).value().scratch_bytes, 0);
}

TEST(UnitFft, LeavesOtherLengthsAndStridesToTheLibrary) {
  const auto is_done = [](const Index3& size, const Coordinates& strides) {
    StepShape shape = dense_shape(size, Element::complex32, Element::complex32);
    shape.load.list[0].strides = strides;
    return fft::choose_fft_plan(shape, {}).has_value();
  };
  EXPECT_TRUE(is_done({1, 8, 16}, {1, 16, 1}));
  EXPECT_FALSE(is_done({1, 8, 17}, {1, 17, 1}));
  EXPECT_FALSE(is_done({1, 1, 16384}, {1, 1, 1}));
  EXPECT_FALSE(is_done({1, 8, 16}, {1, 1, 8}));
  EXPECT_FALSE(is_done({1, 8, 16}, {1, Index{1} << 30, 1}));
}

}  // namespace
}  // namespace hyfft::test::fft_units
