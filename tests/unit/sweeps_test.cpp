// The host's own kernel, which transforms a tile one cache block at a time.
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/compose/compose.hpp"
#include "kernels/host/host_part.hpp"
#include "tests/support/steps.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::sweeps_units {
namespace {

class UnitSweeps : public ::testing::Test {
 protected:
  std::unique_ptr<Kernel> kernel_for(const StepShape& shape, Kernels kernels = Kernels::own) {
    return make_step_kernel(*parts_[0], shape, {kernels});
  }

  void expect_right_by(const StepShape& shape, const std::string& name) {
    const std::unique_ptr<Kernel> kernel = kernel_for(shape);
    EXPECT_EQ(kernel->name(), name);
    expect_right(shape, *kernel);
  }

 private:
  Parts parts_ = open_host_parts(1);
  Part::Scope scope_{*parts_[0]};
};

TEST_F(UnitSweeps, AnyShapeGivesTheReferencesResult) {
  int swept = 0;
  for (int seed = 0; seed < seeds(150); ++seed) {
    const StepShape shape = random_shape(seed);
    const std::unique_ptr<Kernel> kernel = kernel_for(shape);
    SCOPED_TRACE(::testing::Message() << "seed " << seed << ": " << kernel->name());
    swept += static_cast<int>(kernel->name().find("FFTW on") != std::string::npos);
    expect_right(shape, *kernel);
  }
  EXPECT_GT(swept, seeds(150) / 2);
}

TEST_F(UnitSweeps, ALargePlaneGoesInLinesOfWhichTheLastOverhang) {
  expect_right_by(dense_shape({1, 131, 127}, Element::complex64, Element::complex64),
                  "FFTW on lines + FFTW on lines");
}

TEST_F(UnitSweeps, ShortRealLinesGoAsPairs) {
  for (const Element real : {Element::real32, Element::real64}) {
    for (const auto& [load, store] : {std::pair(real, complex_of(real)), {complex_of(real), real}}) {
      StepShape shape = dense_shape({3, 5, 32}, load, store);
      for (const auto& [axes, name] : {std::pair(0b110, "FFTW on planes"), {0b100, "FFTW on lines"}}) {
        shape.axes = axes;
        expect_right_by(shape, name);
      }
    }
  }
}

TEST_F(UnitSweeps, BitsDependOnNeitherThreadsNorAlignment) {
  const StepShape shape = dense_shape({40, 48, 56}, Element::complex32, Element::complex32);
  std::vector<float> input(2 * shape.spectrum().volume());
  std::minstd_rand random;
  std::ranges::generate(input, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  const auto output_with = [&](int threads, int shift) {
    const int usual = omp_get_max_threads();
    omp_set_num_threads(threads);
    const std::unique_ptr<Kernel> kernel = kernel_for(shape, Kernels::automatic);
    EXPECT_EQ(kernel->name(), "FFTW on planes + FFTW on lines");
    std::vector<float> output(shift + input.size(), NAN);
    const auto address_of = [&](float* data) {
      return Address{reinterpret_cast<std::byte*>(data), &kernel->owner()};
    };
    run_once(*kernel, {{address_of(input.data())}, {address_of(output.data() + shift)}});
    omp_set_num_threads(usual);
    return std::vector(output.begin() + shift, output.end());
  };
  EXPECT_TRUE(output_with(1, 0) == output_with(3, 2));
}

}  // namespace
}  // namespace hyfft::test::sweeps_units
