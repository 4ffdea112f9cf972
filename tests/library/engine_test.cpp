// Order, threads, failures and traces while a plan runs.
#include "framework/engine/engine.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "comm/bootstrap/deferred_free.hpp"
#include "comm/transport/point_to_point.hpp"
#include "kernels/device/devices.hpp"
#include "kernels/host/host_part.hpp"
#include "tests/support/invented.hpp"
#include "tests/support/polls.hpp"
#include "tests/support/trial.hpp"

namespace {
double deaf_until = 0;  // by MPI_Wtime
}

// Messages arrive, but for a while the engine is not told.
extern "C" int MPI_Testsome(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  ++hyfft::test::polls_of_mpi;
  if (MPI_Wtime() >= deaf_until) return PMPI_Testsome(count, requests, done, indices, statuses);
  *done = 0;
  return MPI_SUCCESS;
}

namespace hyfft::test::engine_tests {
namespace {

/// Runs a lone rank's schedule on host parts. Returns the bytes of its outputs.
Bytes run_schedule(const planner::Schedule& schedule, unsigned seed) {
  shuffle_host_queues(seed);
  const Parts parts = open_host_parts(static_cast<int>(schedule.inputs.size()));
  std::vector<std::vector<float>> arrays;
  std::array<std::vector<void*>, 2> pointers;
  for (const auto& part : parts) {
    for (const auto& peer : parts) part->connect(*peer);
    for (const int side : {0, 1}) {
      arrays.emplace_back(
          schedule.buffer_of((side == 0 ? schedule.inputs : schedule.outputs)[part->number()]).bytes / 4);
      if (side == 0)
        std::iota(arrays.back().begin(), arrays.back().end(), static_cast<float>(part->number()));
      pointers[side].push_back(arrays.back().data());
    }
  }
  Communicator alone;
  engine::Engine engine(alone, parts, {schedule}, {.streams = 4});
  engine.allocate({{0, 1}}, static_cast<int>(parts.size()), 0);
  engine.run(0, {pointers[0], pointers[1], std::vector<Stream>(parts.size()), true});
  Bytes outputs;
  for (std::size_t i = 1; i < arrays.size(); i += 2)
    std::ranges::copy(std::as_bytes(std::span(arrays[i])), std::back_inserter(outputs));
  return outputs;
}

// Plants a missing wait and skips the schedule checker, to show that shuffled queues find it by running.
TEST(UnitEngine, ShuffledQueuesExposeAMissingWait) {
  planner::Schedule schedule =
      Invented(
          {.size = {8, 4, 4}, .element = Element::complex32, .parts_per_rank = {2}, .options = {.chunks = 4}},
          Direction::forward)
          .schedules[0];
  const Bytes right = run_schedule(schedule, 0);
  const auto wrong_runs = [&] {
    int count = 0;
    for (unsigned seed = 1; seed <= 40; ++seed) count += run_schedule(schedule, seed) == right ? 0 : 1;
    return count;
  };
  EXPECT_EQ(wrong_runs(), 0);
  // One part no longer waits for what it loads from its peer.
  for (planner::Step& step : schedule.steps)
    std::erase_if(step.waits, [&](int wait) { return step.part == 0 && schedule.steps[wait].part != 0; });
  EXPECT_GT(wrong_runs(), 0);
}

TEST(UnitEngine, RunsRegionsWithABatch) {
  // Two fields of 2 x 3 points, each stored transposed.
  const Block box{{}, {1, 2, 3, 2}};
  const planner::Schedule schedule{
      .buffers = {{0, planner::Buffer::Kind::input, 48}, {0, planner::Buffer::Kind::output, 48}},
      .arrays = {{0, 0, Element::real32, box, {1, 3, 1, 6}}, {1, 0, Element::real32, box, {1, 1, 2, 6}}},
      .steps = {{.loads = {{0, box}}, .stores = {{1, box}}}},
      .inputs = {{0, box}},
      .outputs = {{1, box}}};
  const std::array<float, 12> expected{0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11};
  EXPECT_TRUE(std::ranges::equal(run_schedule(schedule, 0), std::as_bytes(std::span(expected))));
}

TEST(Engine, LongMessagesGoInPieces) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  const Communicator communicator(MPI_COMM_WORLD);
  const Parts parts = open_host_parts(1);
  const auto payload = [](int sender) {
    Bytes bytes(100);
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i + sender);
    return bytes;
  };
  const int left = (rank() + ranks() - 1) % ranks();
  Bytes sent = payload(rank());
  Bytes received(sent.size());
  const Message send{Message::Way::out, sent.data(), std::ssize(sent), (rank() + 1) % ranks()};
  const Message receive{Message::Way::in, received.data(), std::ssize(sent), left};
  const std::unique_ptr<Transport> transport =
      open_point_to_point(communicator, parts, {{send}, {receive}}, 7);
  transport->start(0);
  transport->start(1);
  std::multiset<int> finished;
  while (finished.size() < 2) std::ranges::copy(transport->poll(), std::inserter(finished, finished.end()));
  EXPECT_EQ(finished, (std::multiset{0, 1}));
  EXPECT_TRUE(received == payload(left));
}

TEST(Engine, ASendThatIsGivenUpKeepsItsMemoryUntilTheNextPlan) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  const Context context(MPI_COMM_WORLD, devices(1));
  const auto memory = std::make_shared<Bytes>(1 << 22);  // too long for MPI to buffer
  {
    const Communicator communicator(MPI_COMM_WORLD);
    const Parts parts = open_host_parts(1);
    const int left = (rank() + ranks() - 1) % ranks();
    const int right = (rank() + 1) % ranks();
    const Message send{Message::Way::out, memory->data(), std::ssize(*memory), right};
    const std::unique_ptr<Transport> transport = open_point_to_point(communicator, parts, {{send}});
    transport->start(0);
    while (!transport->peek(left)) transport->poll();
    MPI_Barrier(MPI_COMM_WORLD);
    transport->give_up(memory);
    poll_deferred_frees();
    const bool is_kept = memory.use_count() == 2;
    MPI_Barrier(MPI_COMM_WORLD);
    int can_be_received = transport->peek(left) ? 1 : 0;  // few MPIs can cancel a send
    MPI_Sendrecv_replace(&can_be_received, 1, MPI_INT, left, 0, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_TRUE(is_kept || can_be_received == 0);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  for (int plans = 0; plans < 3; ++plans) Plan<float>(context, {8, 8, 8});  // one, unless the cores are busy
  EXPECT_EQ(memory.use_count(), 1);
}

TEST(Engine, ATimeoutNamesTheRankThatIsLateAndLeavesThePlanUnusable) {
  if (ranks() != 2) GTEST_SKIP() << "it needs two ranks";
  Plan<float> plan(Context(MPI_COMM_WORLD, devices(1)), {{8, 8, 8}}, {.timeout = 2});
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  if (rank() == 0) {
    EXPECT_TRUE(says(error_of([&] { plan.forward(field, spectrum); }), "rank 0: waited 2 s for rank 1"));
    EXPECT_TRUE(says(error_of([&] { plan.forward(field, spectrum); }), "cannot be used after its failure"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(Engine, ARankThatHasGoneOnToItsNextCallIsNoMismatch) {
  if (ranks() != 2) GTEST_SKIP() << "it needs two ranks";
  Plan<float> plan(Context(MPI_COMM_WORLD, devices(1)), {{4, 4, 4}},
                   {.ipc_ranks = 1, .exchange = Exchange::p2p});
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  if (rank() == 0) deaf_until = MPI_Wtime() + 1.1;
  EXPECT_EQ(error_of([&] { plan.forward(field, spectrum); }), "no error");
  EXPECT_EQ(error_of([&] { plan.backward(spectrum, field); }), "no error");
}

TEST(Engine, ATimeoutAlsoEndsAFieldsCollective) {
  if (ranks() != 2) GTEST_SKIP() << "it needs two ranks";
  const auto field =
      Plan<float>(Context(MPI_COMM_WORLD, devices(1)), {{8, 8, 8}}, {.timeout = 2}).make_field();
  if (rank() == 0) {
    EXPECT_TRUE(says(error_of([&] { static_cast<void>(field.norm()); }), "waited 2 s for rank 1"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(Engine, TraceHasEveryRankPartAndMessage) {
  const std::string name =
      Communicator(MPI_COMM_WORLD).gather("hyfft \"trace\" " + std::to_string(getpid()) + ".json")[0];
  const std::filesystem::path path = std::filesystem::temp_directory_path() / name;
  {
    Plan<float> plan(Context(MPI_COMM_WORLD, devices(2)), {{16, 16, 16}},
                     {.chunks = 2, .trace = path, .ipc_ranks = 1});
    auto field = plan.make_field();
    auto spectrum = plan.make_spectrum();
    plan.forward(field, spectrum);
  }
  if (rank() != 0) return;
  const nlohmann::json trace = nlohmann::json::parse(std::ifstream(path));
  std::filesystem::remove(path);

  std::map<std::string, int> counts;
  std::set<int> threads;
  for (const nlohmann::json& event : trace["traceEvents"]) {
    ++counts[event["ph"].get<std::string>() + ' ' + event["name"].get<std::string>()];
    if (event["ph"] != "X") continue;
    threads.insert(event["tid"].get<int>());
    EXPECT_GE(event["dur"], 0);
  }
  const int parts = 2 * ranks();
  EXPECT_EQ(counts["M process_name"], ranks());
  EXPECT_EQ(counts["M thread_name"], threads.size());
  EXPECT_EQ(counts["X transform"], 3 * parts);
  for (const char* kind : {"b send", "e send", "b receive", "e receive"})
    EXPECT_EQ(counts[kind], 2 * ranks() * (ranks() - 1)) << kind;  // for each chunk and peer
}

}  // namespace
}  // namespace hyfft::test::engine_tests
