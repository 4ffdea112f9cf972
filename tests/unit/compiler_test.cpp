// NVRTC needs no GPU, so a sample of kernels is compiled wherever the tests run.
#include "kernels/cuda/compiler.hpp"

#include <fstream>

#include "kernels/fft/passes.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test {
namespace {

constexpr Index ampere_shared_bytes = 164 * 1024;

fft::Recipe small_recipe() {
  return fft::plan_passes({.axes = {{4, 1, 1}}}, ampere_shared_bytes).at(0).recipe;
}

TEST(UnitCompiler, CompilesEveryKindOfPassForAmpereAndHopper) {
  const std::vector<TransformShape> shapes{{Element::complex32,
                                            Element::complex32,
                                            Direction::forward,
                                            {{256, 65536, 65536}, {256, 256, 256}, {256, 1, 1}}},
                                           {Element::real64,
                                            Element::complex64,
                                            Direction::forward,
                                            {{143, 210, 106}, {210, 1, 1}},
                                            {100, 30030, 15158}},
                                           {Element::complex32,
                                            Element::real32,
                                            Direction::backward,
                                            {{320, 161, 320}, {320, 1, 1}},
                                            {80, 51520, 102400}}};
  int architecture = 80;
  for (const TransformShape& shape : shapes) {
    const std::vector<fft::Pass> passes = fft::plan_passes(shape, ampere_shared_bytes);
    ASSERT_FALSE(passes.empty());
    for (const fft::Pass& pass : passes) {
      architecture = 170 - architecture;
      EXPECT_TRUE(cuda::compile(pass.recipe, architecture, {})->starts_with("\177ELF"));
    }
  }
}

TEST(UnitCompiler, CachesByArchitectureAndMendsADamagedEntry) {
  const Folder folder;
  const KernelChoice choice{.cache_folder = folder.path()};
  const std::string code = *cuda::compile(small_recipe(), 90, choice);
  const std::filesystem::path file = folder.files().at(0);
  const auto written = std::filesystem::last_write_time(file);
  EXPECT_TRUE(*cuda::compile(small_recipe(), 90, choice) == code);
  EXPECT_TRUE(std::filesystem::last_write_time(file) == written);

  const auto size = std::filesystem::file_size(file);
  std::filesystem::resize_file(file, size - 100);
  EXPECT_TRUE(*cuda::compile(small_recipe(), 90, choice) == code);
  EXPECT_EQ(std::filesystem::file_size(file), size);
  EXPECT_FALSE(*cuda::compile(small_recipe(), 80, choice) == code);
  EXPECT_EQ(folder.files().size(), 2);
}

TEST(UnitCompiler, AnUnusableCacheIsOnlyAWarning) {
  static std::string warning;
  const Folder folder;
  std::ofstream(folder.path() / "file").put('x');
  const KernelChoice choice{Kernels::own, folder.path() / "file",
                            [](const std::string& text) { warning = text; }};
  EXPECT_FALSE(cuda::compile(small_recipe(), 90, choice)->empty());
  EXPECT_TRUE(says(warning, "set HYFFT_CACHE_DIR to another folder"));
}

}  // namespace
}  // namespace hyfft::test
