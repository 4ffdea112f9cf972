// Steps of any shape, composed of calls of cuFFT or FFTW and the kernels that they need around them.
#include "kernels/compose/compose.hpp"
#include "kernels/device/devices.hpp"
#include "tests/support/steps.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::step_tests {
namespace {

TEST(ComposedStep, AnyShapeGivesTheReferencesResult) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  const Parts parts = open_parts(devices(1));
  const Part::Scope scope(*parts[0]);
  for (int seed = 0; seed < seeds(400); ++seed) {
    const StepShape shape = random_shape(seed);
    const std::unique_ptr<Kernel> kernel =
        make_step_kernel(*parts[0], shape, {.least_sliced_points = seed % 2 == 0 ? 500 : 1 << 20});
    SCOPED_TRACE(::testing::Message() << "seed " << seed << ": " << kernel->name());
    expect_right(shape, *kernel);
  }
}

}  // namespace
}  // namespace hyfft::test::step_tests
