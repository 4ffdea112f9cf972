// What plans take of the host's memory, and what they say when there is too little.
#include <malloc.h>
#include <omp.h>
#include <sys/resource.h>

#include <regex>

#include "kernels/device/devices.hpp"
#include "tests/process/support.hpp"

namespace hyfft::test::process::memory_tests {
namespace {

constexpr Index mebibyte = 1 << 20;

void leave_address_space(Index bytes) {
  const auto most = static_cast<rlim_t>(status_bytes("VmSize:") + bytes);
  const rlimit limit{most, most};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
}

TEST(Memory, ADryRunOfALongLineTakesNextToNothing) {
  in_child([] {
    const Context context = host_context();
    leave_address_space(32 * mebibyte);
    for (const Kind kind : {Kind::fourier, Kind::dct2, Kind::dst1, Kind::dst4}) {
      for (const Index length : {Index{10000019}, Index{1} << 30}) {
        const Problem line{.size = {1, 1, length}, .kinds = {Kind::none, Kind::none, kind}};
        static_cast<void>(Plan<Complex>::dry_run(context, line));
        static_cast<void>(Plan<std::complex<float>>::dry_run(context, line));
      }
    }
  });
}

TEST(Memory, APlanOfALongLineAsksForWhatItsLengthNeeds) {
  in_child([] {
    const Context context = host_context();
    const Plan<Complex> power_of_two(context, {1, 1, Index{1} << 28});
    EXPECT_LT(status_bytes("VmHWM:"), 500 * mebibyte);
    leave_address_space(100 * mebibyte);
    expect_error([&] { Plan<Complex>(context, {1, 1, 1000003}); }, "under `ulimit -v`");
  });
}

TEST(Memory, UnderUlimitTheErrorNamesTheLimitAndWhatItLeaves) {
  in_child([] {
    const Plan<Complex> plan(host_context(), {256, 256, 256});
    leave_address_space(100 * mebibyte);
    try {
      static_cast<void>(plan.make_field());
      ADD_FAILURE() << "no error";
    } catch (const Error& error) {
      std::cmatch bytes;
      ASSERT_TRUE(
          std::regex_search(error.what(), bytes,
                            std::regex("268435456 bytes are needed and (\\d+) are free under `ulimit -v`")))
          << error.what();
      EXPECT_NEAR(std::stod(bytes[1]), 100 * mebibyte, 2 * mebibyte);
    }
  });
}

TEST(Memory, ATeamWhoseStacksDoNotFitIsSmaller) {
  in_child([] {
    mallopt(M_ARENA_MAX, 1);  // or the threads' heaps would race for the address space that is left
    omp_set_num_threads(200);
    Plan<Complex> plan(host_context(), {long_line});
    leave_address_space(300 * mebibyte);
    expect_right(plan);
  });
}

TEST(GpuMemory, AFewBytesTooManyAreNotSaidToBeFree) {
  if (!has_gpu()) GTEST_SKIP() << "skipped: there is no GPU";
  in_child([] {
    const Parts parts = open_parts({Device::cuda(0)});
    const Part::Scope scope(*parts[0]);
    expect_error(
        [&] { static_cast<void>(parts[0]->allocate(parts[0]->free_bytes(Memory::device), Memory::device)); },
        "CUDA refused");
  });
}

}  // namespace
}  // namespace hyfft::test::process::memory_tests
