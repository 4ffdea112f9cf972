// The emulator must catch the faults that it is there for. Each test plants one in a kernel's text.
#include "tests/emulator/emulator.hpp"

#include <regex>

#include "kernels/fft/plan/choice.hpp"
#include "tests/support/interpreter.hpp"
#include "tests/support/steps.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::emulator_units {
namespace {

/// A plane that spans a cluster, and that the Tensor Memory Accelerator loads.
fft::Launches clustered_launches() {
  const fft::GpuLimits small{.multiprocessors = 1, .shared_bytes = 16 << 10};
  for (fft::FftPlan& fft_plan :
       fft::list_fft_plans(dense_shape({1, 32, 64}, Element::complex32, Element::complex32), small)) {
    if (fft_plan.launch_plans.size() > 1) continue;
    for (const auto& [time, designs] : fft::rank_designs(fft_plan.launch_plans[0], small, 200)) {
      const fft::Design& design = designs[0];
      fft_plan.launch_plans[0].designs = designs;
      if (design.cluster_blocks > 1 && design.box_width > 0 && design.steps.size() > 2 &&
          design.threads > fft::warp)
        return {fft_plan, small};
    }
  }
  throw std::logic_error("no design has a cluster");
}

/// Returns the spectrum's bytes, or the emulator's error.
std::string run_with(const char* pattern, const char* replacement, Index misalignment = 0) {
  const fft::Launches launches = clustered_launches();
  fft::Launch launch = launches.list()[0];
  launch.code.source = std::regex_replace(launch.code.source, std::regex(pattern), replacement);
  constexpr Index reals = Index{2} * 32 * 64;
  std::vector<float> field(reals + misalignment);
  for (Index i = 0; i < reals; ++i) field[i + misalignment] = static_cast<float>(i * i % 101);
  std::string spectrum(reals * sizeof(float), '\0');
  const Operands operands{{{reinterpret_cast<std::byte*>(&field[misalignment])}},
                          {{reinterpret_cast<std::byte*>(spectrum.data())}}};
  try {
    interpret(launches, launch, operands);
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return spectrum;
}

TEST(UnitEmulator, CatchesMissingWaits) {
  const std::string right = run_with("nothing", "");
  for (const char* wait : {"bar.sync 0;\n", "barrier.cluster.wait;\n", "mbarrier.try_wait.*\n.*bra.*\n"})
    EXPECT_TRUE(run_with(wait, "") != right) << wait;
}

TEST(UnitEmulator, CatchesWrongCountsAndAddresses) {
  EXPECT_EQ(run_with(R"((expect_tx.*\], ))", "$011"), "a kernel deadlocks");
  EXPECT_EQ(run_with(R"((ld.shared.v2.*)\+0\])", "$1+4]"), "an access is misaligned");
  EXPECT_EQ(run_with(R"((ld.shared.v2.*)\+0\])", "$1+65536]"), "an access lies outside shared memory");
}

TEST(UnitFft, ASourceThatIsMisalignedForTensorCopiesGivesTheSameBits) {
  EXPECT_TRUE(run_with("nothing", "", 2) == run_with("nothing", ""));
  EXPECT_GT(run_with("nothing", "").size(), 1000);
}

}  // namespace
}  // namespace hyfft::test::emulator_units
