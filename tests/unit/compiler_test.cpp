// NVRTC needs no GPU, so a sample of kernels is compiled wherever the tests run.
#include "kernels/cuda/compiler.hpp"

#include <cuda.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "kernels/fft/plan/choice.hpp"
#include "tests/support/steps.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::compiler_units {
namespace {

std::string compile_small(int architecture, const KernelChoice& choice) {
  const StepShape shape = dense_shape({1, 1, 4}, Element::complex32, Element::complex32);
  const fft::Launches launches(fft::choose_fft_plan(shape, {}).value(), {.target = {architecture}});
  return cuda::compile(launches.list()[0].code.source, architecture, choice)->get();
}

TEST(UnitCompiler, CompilesEveryKindOfLaunchForTheOldestGpuAndHopper) {
  constexpr int oldest = CUDA_VERSION < 13000 ? 70 : 75;  // V100, or T4
  for (const fft::GpuLimits& gpu :
       {fft::GpuLimits{.cluster_blocks = 1, .has_tensor_copies = false, .target = {oldest}},
        fft::GpuLimits{.cluster_blocks = CUDA_VERSION >= 12010 ? 16 : 1,
                       .target = {.has_shared_fence = CUDA_VERSION >= 13000}}}) {
    std::vector<std::shared_ptr<const cuda::Code>> codes;
    for (const PlannedStep& step : random_steps(1, gpu)) {
      for (const fft::Launch& launch : step.launches.list())
        codes.push_back(cuda::compile(launch.code.source, gpu.target.architecture, {}));
    }
    for (const auto& code : codes) EXPECT_TRUE(code->get().starts_with("\177ELF"));
  }
}

TEST(UnitCompiler, CachesByArchitectureAndMendsADamagedEntry) {
  const Folder folder;
  const KernelChoice choice{.cache_folder = folder.path()};
  const std::string code = compile_small(90, choice);
  const std::filesystem::path file = folder.files().at(0);
  const auto written = std::filesystem::last_write_time(file);
  EXPECT_TRUE(compile_small(90, choice) == code);
  EXPECT_TRUE(std::filesystem::last_write_time(file) == written);

  const auto size = std::filesystem::file_size(file);
  std::filesystem::resize_file(file, size - 100);
  EXPECT_TRUE(compile_small(90, choice) == code);
  EXPECT_EQ(std::filesystem::file_size(file), size);
  EXPECT_FALSE(compile_small(80, choice) == code);
  EXPECT_EQ(folder.files().size(), 2);
}

// Whether the handlers stay as they are, flags included, during and after a compilation.
bool compiles_under_own_handlers() {
  constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGXFSZ, SIGSEGV, SIGABRT};
  struct sigaction own{};
  own.sa_sigaction = [](int, siginfo_t*, void*) {};
  own.sa_flags = SA_SIGINFO;
  for (const int number : signals) sigaction(number, &own, nullptr);
  const auto is_own = [&](int number) {
    struct sigaction now{};
    sigaction(number, nullptr, &now);
    return now.sa_sigaction == own.sa_sigaction && (now.sa_flags & (SA_SIGINFO | SA_RESTART)) == SA_SIGINFO;
  };
  auto compiled = std::async(std::launch::async, [] { return compile_small(90, {}); });
  bool are_kept = true;
  while (compiled.wait_for(std::chrono::microseconds(100)) != std::future_status::ready)
    are_kept = are_kept && std::ranges::all_of(signals, is_own);
  return !compiled.get().empty() && are_kept && std::ranges::all_of(signals, is_own);
}

// NVRTC touches them only in a process's first compilation, so this runs in a new process.
TEST(UnitCompiler, LeavesSignalHandlersAlone) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(compiles_under_own_handlers() ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(UnitCompiler, AnUnusableCacheIsOnlyAWarning) {
  static std::string warning;
  const Folder folder;
  std::ofstream(folder.path() / "file").put('x');
  const KernelChoice choice{Kernels::own, folder.path() / "file",
                            [](const std::string& text) { warning = text; }};
  EXPECT_FALSE(compile_small(90, choice).empty());
  EXPECT_TRUE(says(warning, "set HYFFT_CACHE_DIR to another folder"));
}

}  // namespace
}  // namespace hyfft::test::compiler_units
