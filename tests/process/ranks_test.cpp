// Two ranks of one node: how they share its cores and memory, and what they refuse.
#include <dlfcn.h>
#include <omp.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <hyfft/hyfft.h>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

#include "tests/process/support.hpp"

namespace {

std::string mock_meminfo;  // the path of a file, or empty

}  // namespace

// The C++ library opens its files with this.
extern "C" FILE* fopen64(const char* path, const char* mode) {
  const bool is_mocked = std::string_view(path) == "/proc/meminfo" && !mock_meminfo.empty();
  return reinterpret_cast<decltype(&fopen64)>(dlsym(RTLD_NEXT, "fopen64"))(
      is_mocked ? mock_meminfo.c_str() : path, mode);
}

namespace hyfft::test::process {
namespace {

constexpr const char* both_ranks = "for the 2 ranks that share it";

/// While one exists, the node appears to have that much memory free.
class FreeMemory {
 public:
  explicit FreeMemory(int mebibytes) {
    dprintf(file_, "MemAvailable: %d kB\n", mebibytes * 1024);
    mock_meminfo = "/proc/self/fd/" + std::to_string(file_);
  }
  FreeMemory(const FreeMemory&) = delete;
  FreeMemory& operator=(const FreeMemory&) = delete;
  ~FreeMemory() {
    mock_meminfo.clear();
    close(file_);
  }

 private:
  int file_ = memfd_create("meminfo", 0);
};

Context world() { return Context(MPI_COMM_WORLD, {Device::host()}); }

int threads_of(const Context& context) {
  return nlohmann::json::parse(context.report())["ranks"][context.rank()]["threads"];
}

// This test must come first, since a process keeps the smallest share of cores that any of its contexts had.
TEST(Ranks, ShareTheCoresUnlessTheCallerChoosesItsThreads) {
  const int processors = omp_get_num_procs();
  if (std::getenv("OMP_NUM_THREADS") != nullptr || omp_get_num_places() > 0)
    GTEST_SKIP() << "it needs OpenMP's defaults";
  const Context context = world();
  EXPECT_EQ(threads_of(context), std::max(1, processors / 2));
  EXPECT_EQ(omp_get_max_threads(), processors);
  omp_set_num_threads(processors + 1);
  EXPECT_EQ(threads_of(context), processors + 1);
  omp_set_num_threads(processors);
  setenv("OMP_NUM_THREADS", std::to_string(processors).c_str(), 1);
  EXPECT_EQ(threads_of(world()), processors);
  unsetenv("OMP_NUM_THREADS");
}

TEST(Ranks, AFieldMustFitInSum) {
  const Plan<Complex> plan(world(), {128, 128, 128});
  const FreeMemory free(24);
  expect_error([&] { static_cast<void>(plan.make_field()); },
               std::string("33554432 bytes are needed and 25165824 are free, ") + both_ranks);
}

TEST(Ranks, AWorkspaceMustFitInSum) {
  const Context context = world();
  const Problem problem{{256, 128, 128}};
  const auto mebibytes = static_cast<int>(Plan<Complex>::dry_run(context, problem).workspace_bytes >> 20);
  {
    const FreeMemory free(mebibytes * 3 / 2);
    expect_error([&] { Plan<Complex>(context, problem); }, both_ranks);
  }
  const FreeMemory free(2 * mebibytes + 4);
  Plan<Complex>(context, problem);
}

TEST(Ranks, TheCallersArraysMustFitAnIdleNodeInSum) {
  struct sysinfo system{};
  sysinfo(&system);
  const auto capacity = static_cast<Index>((system.totalram + system.totalswap) * system.mem_unit);
  constexpr Index plane_bytes = Index{16} << 20;
  const Index planes = capacity * 3 / 2 / plane_bytes;
  const FreeMemory free(1);
  expect_error([&] { Plan<Complex>(world(), {planes, 1024, 1024}); },
               std::to_string(planes * plane_bytes) + " bytes are needed");
}

TEST(Ranks, AnIntercommunicatorIsRefused) {
  MPI_Comm between = MPI_COMM_NULL;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - world().rank(), 0, &between);
  expect_error([&] { Context(between, {Device::host()}); }, "is an intercommunicator");
  expect_error([&] { Context(MPI_COMM_NULL, {Device::host()}); }, "MPI_COMM_NULL");

  hyfft_context* context = nullptr;
  EXPECT_EQ(hyfft_context_create(between, 0, nullptr, nullptr, &context), HYFFT_FAILURE);
  EXPECT_EQ(hyfft_context_create_fortran(MPI_Comm_c2f(between), 0, nullptr, nullptr, &context),
            HYFFT_FAILURE);
  EXPECT_NE(std::string_view(hyfft_last_error()).find("is an intercommunicator"), std::string_view::npos);
  MPI_Comm_free(&between);
}

TEST(Ranks, AForkedChildIsRefusedTheirPlansAndDoesNotDisturbThem) {
  constexpr const char* names_the_fork = "forked after MPI was initialised";
  constexpr Index3 size{8, 10, 12};
  const Context own(MPI_COMM_SELF, {Device::host()});
  for (const int ipc_ranks : {1, 2}) {
    std::optional context(world());
    std::optional<Plan<Complex>> plan(std::in_place, *context, Problem{size},
                                      Options{.ipc_ranks = ipc_ranks});
    std::optional field(plan->make_field());
    std::optional spectrum(plan->make_spectrum());
    in_child([&] {
      expect_error([&] { plan.value().forward(field.value(), spectrum.value()); }, names_the_fork);
      expect_error([&] { static_cast<void>(field.value().norm()); }, names_the_fork);
      expect_error([&] { Plan<Complex>(context.value(), {size}); }, names_the_fork);
      expect_error(world, names_the_fork);
      plan.reset();
      field.reset();
      spectrum.reset();
      context.reset();
      for (const Context& alone : {own, host_context()}) {
        Plan<Complex> childs(alone, {size});
        expect_right(childs);
      }
    });
    expect_right(*plan);
  }
}

}  // namespace
}  // namespace hyfft::test::process

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  MPI_Init(&argc, &argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
