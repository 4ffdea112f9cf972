// Ranks that fail or stay away while something is made, and memory that is not there. Faults that are
// injected have a program of their own.
#include <fmt/format.h>

#include <fstream>
#include <future>
#include <regex>

#include "base/host_memory.hpp"
#include "comm/bootstrap/communicator.hpp"
#include "comm/transport/datatype.hpp"
#include "framework/c/handles.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::failure_tests {
namespace {

TEST(Failure, ATimeoutInPlanningNamesTheRankThatStaysAwayAndLeavesTheContextUnusable) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  MPI_Barrier(MPI_COMM_WORLD);
  const Context context(MPI_COMM_WORLD, devices(1), {.timeout = rank() == 0 ? 2 : 0});
  const int absent = ranks() / 2;
  const auto plan = [&] { Plan<float>(context, {8, 8, 8}); };
  if (rank() != absent) {
    EXPECT_TRUE(says(error_of(plan), fmt::format("rank 0: waited 2 s for rank {};", absent)));
    EXPECT_TRUE(says(error_of(plan), "a new context"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(Failure, TheFirstRankToFailIsBlamedWhateverTheOthersAreDoing) {
  const Communicator world(MPI_COMM_WORLD);
  const Communicator other = world.duplicate();
  const auto work = [&] {
    if (rank() == ranks() - 1) throw std::bad_alloc();
    static_cast<void>(other.gather("never sent"));
    throw Error("too late");
  };
  const std::string blame = ranks() == 1 ? "" : fmt::format("rank {}: ", ranks() - 1);
  EXPECT_TRUE(fails_alike_everywhere([&] { world.agree(work); }, blame + "out of memory on the host"));
  EXPECT_EQ(error_of([&] { world.agree([] { throw Error("on all ranks"); }); }), "on all ranks");
  EXPECT_EQ(other.gather(std::string(rank(), 'x')).back(), std::string(ranks() - 1, 'x'));
}

TEST(Failure, AWaitOutsideMpiEndsWithAnAbortMessageOrTheTimeout) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  for (const bool times_out : {false, true}) {
    Communicator world(MPI_COMM_WORLD);
    world.set_timeout(times_out && rank() == 1 ? 0.1 : 0);
    const auto is_over = [&] { return times_out || rank() != 1 ? false : throw Error("broken"); };
    const auto work = [&] {
      world.agree_on_errors();
      world.await(is_over);
    };
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT_TRUE(
        says(error_of([&] { world.agree(work); }), times_out ? "rank 1: waited 0.1 s" : "rank 1: broken"));
  }
}

TEST(Failure, TheAbortMessageOfAnotherCommunicatorIsIgnored) {
  if (ranks() != 2) GTEST_SKIP() << "it needs two ranks";
  const Communicator failed(MPI_COMM_WORLD);
  const Communicator later(MPI_COMM_WORLD);
  if (rank() == 0) {
    try {
      throw Error("long ago");
    } catch (const Error&) {
      failed.abandon();
    }
    MPI_Probe(1, Channel::abort_tag, later.handle(), MPI_STATUS_IGNORE);
    EXPECT_EQ(error_of([&] { later.check_for_abort(); }), "no error");
  } else {
    std::vector<char> abort_message(1 << 16);
    MPI_Status status;
    int bytes = 0;
    MPI_Recv(abort_message.data(), 1 << 16, MPI_BYTE, 0, Channel::abort_tag, failed.handle(), &status);
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    MPI_Send(abort_message.data(), bytes, MPI_BYTE, 0, Channel::abort_tag, later.handle());
  }
}

TEST(Failure, AContextThatTimedOutLeavesOtherCommunicatorsUsable) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  for (const int first : {0, 1}) {
    for (const bool others_come_late : {false, true}) {
      MPI_Comm spoilt = MPI_COMM_NULL;  // never freed, since a collective on it never ends
      MPI_Comm sound = MPI_COMM_NULL;
      MPI_Comm_dup(MPI_COMM_WORLD, &spoilt);
      MPI_Comm_dup(MPI_COMM_WORLD, &sound);
      const auto make = [](MPI_Comm group, double timeout) {
        return error_of([&] { const Context context(group, devices(1), {.timeout = timeout}); });
      };
      for (const bool comes : {rank() == first, rank() != first && others_come_late}) {
        if (comes) {
          EXPECT_TRUE(says(make(spoilt, 0.05), "waited 0.05 s for"));
        }
        MPI_Barrier(MPI_COMM_WORLD);
      }
      EXPECT_EQ(make(sound, 20), "no error");
      MPI_Comm_free(&sound);
    }
  }
}

// As after a failure of MPI in the last error agreement of an earlier plan, which the other ranks had left.
TEST(Failure, TheChecksOfCHearTheAbortMessageOfTheCore) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  const Variable timeout("HYFFT_TIMEOUT", "20");
  const hyfft_device host = HYFFT_HOST;
  hyfft_context* context = nullptr;
  ASSERT_EQ(hyfft_context_create(MPI_COMM_WORLD, 1, &host, nullptr, &context), HYFFT_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank() == 1) {
    try {
      throw Error("broken");
    } catch (const Error&) {
      detail::ContextState::of(context->core).communicator.abandon();
    }
  } else {
    const char* report = nullptr;
    EXPECT_EQ(hyfft_context_report(context, &report), HYFFT_FAILURE);
    EXPECT_TRUE(says(hyfft_last_error(), "rank 1: broken"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
  hyfft_context_destroy(context);
}

TEST(Threads, ASecondOneIsRefusedACommunicatorThatIsInUse) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  int level = 0;
  MPI_Query_thread(&level);
  const Communicator world(MPI_COMM_WORLD);
  const auto intrude = [&] { return error_of([&] { world.agree([] {}); }); };
  std::string error;
  world.agree([&] { error = std::async(std::launch::async, intrude).get(); });
  EXPECT_TRUE(says(error, level == MPI_THREAD_MULTIPLE ? "two threads" : "this thread may not call MPI"));
  EXPECT_EQ(intrude(), "no error");
}

TEST(Threads, OneThatMayNotCallMpiLeavesItsHandlesToALaterPlan) {
  int level = 0;
  MPI_Query_thread(&level);
  if (ranks() == 1 || level != MPI_THREAD_FUNNELED) GTEST_SKIP() << "it needs several ranks and funnelling";
  const auto count = [](auto /*handle*/, int /*key*/, void* counter, void* /*state*/) {
    ++*static_cast<int*>(counter);
    return MPI_SUCCESS;
  };
  int communicator_key = 0;
  int type_key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count, &communicator_key, nullptr);
  MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, count, &type_key, nullptr);
  std::byte byte{};
  const Message message{Message::Way::out, &byte, 1, 0};
  std::optional<Communicator> communicator(std::in_place, MPI_COMM_WORLD);
  std::optional<Datatype> type(std::in_place, std::span(&message, 1), &byte, 1);
  int freed = 0;
  MPI_Comm_set_attr(communicator->handle(), communicator_key, &freed);
  MPI_Type_set_attr(type->handle(), type_key, &freed);

  std::async(std::launch::async, [&] {
    communicator.reset();
    type.reset();
  }).get();
  EXPECT_EQ(freed, 0);
  const Communicator next(MPI_COMM_WORLD);
  EXPECT_EQ(freed, 2);
  MPI_Comm_free_keyval(&communicator_key);
  MPI_Type_free_keyval(&type_key);
}

TEST(Failure, AGridFarTooLargeIsRefusedWithTheBytesNeededAndFree) {
  const Context context(MPI_COMM_WORLD, devices(1));
  for (const Index side : {16384, 65536}) {
    const std::string error = error_of([&] { Plan<std::complex<float>>(context, {{side, side, side}}); });
    std::smatch bytes;
    ASSERT_TRUE(std::regex_search(error, bytes, std::regex("(\\d+) bytes are needed and (\\d+) are free")))
        << error;
    EXPECT_TRUE(says(error, on_gpu() ? "out of memory on GPU" : "out of memory on the host"));
    EXPECT_NEAR(std::stod(bytes[1]) * ranks() / (8.0 * side * side * side), 1, 1e-3);
    EXPECT_GT(std::stod(bytes[2]), 0);
    EXPECT_LT(std::stod(bytes[2]), std::stod(bytes[1]));
  }
}

TEST(UnitHostMemory, IsTheLeastThatTheMachineAndEachControlGroupLeave) {
  const Folder root;
  const auto write = [&](const std::filesystem::path& path, const char* text) {
    create_directories((root.path() / path).parent_path());
    std::ofstream(root.path() / path) << text;
  };
  write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 100 kB\n");
  EXPECT_EQ(HostMemory(root.path()).free_bytes(), 102'400);

  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "50000\n");
  write("sys/fs/cgroup/job/memory.current", "40000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 37000\ninactive_file 2000\nactive_file 1000\n");
  EXPECT_EQ(HostMemory(root.path()).free_bytes(), 13'000);

  write("proc/self/cgroup", "5:cpuset:/job\n4:memory:/job\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "9000\n");
  write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "3000\n");
  write("sys/fs/cgroup/memory/job/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
  EXPECT_EQ(HostMemory(root.path()).free_bytes(), 6'500);
}

}  // namespace
}  // namespace hyfft::test::failure_tests
