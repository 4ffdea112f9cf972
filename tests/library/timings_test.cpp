// timings() of real calls. Nothing here depends on how long they take.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "comm/bootstrap/communicator.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::timings_tests {
namespace {

using nlohmann::json;
using Complex = std::complex<float>;

constexpr Index side = 48;

template <class Operation>
json agreed_timings(const Operation& operation) {
  const std::string text = operation.timings();
  EXPECT_EQ(std::ranges::count(Communicator(MPI_COMM_WORLD).gather(text), text), ranks());
  return json::parse(text);
}

json time_slabs(Options options) {
  options.timings = true;
  Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(2)),
                     {.size = {side, side, side}, .computing_parts = 2 * ranks()}, options);
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  plan.forward(field, spectrum, std::vector<Stream>(2));
  return agreed_timings(plan);
}

TEST(Timings, EachByteIsOnItsLink) {
  const int parts = 2 * ranks();
  const Index between_two_parts = side * side * side * Index{sizeof(Complex)} / parts / parts;
  const Index within_ranks = parts * between_two_parts;
  const Index between_ranks = (parts - 2) * within_ranks;

  const json stored = time_slabs({.peer = Peer::automatic, .mpi_route = MpiRoute::staged, .ipc_ranks = 1});
  EXPECT_EQ(stored["bytes"]["peer"], within_ranks);
  EXPECT_EQ(stored["bytes"]["network"], between_ranks);
  EXPECT_EQ(stored["bytes"]["host"], 2 * between_ranks);
  EXPECT_EQ(stored["busiest_rank_bytes"]["network"], between_ranks / ranks());
  EXPECT_EQ(stored["network_pairs"].size(), ranks() * (ranks() - 1));
  for (const json& pair : stored["network_pairs"]) EXPECT_EQ(pair[2], 4 * between_two_parts);
  if (!on_gpu()) {  // GPUs might have no peer access
    EXPECT_EQ(stored["bytes"]["fused"], within_ranks);
  }

  const json copied = time_slabs({.peer = Peer::copy, .ipc_ranks = 0});
  EXPECT_EQ(copied["bytes"]["peer"].get<Index>() + copied["bytes"]["network"].get<Index>(),
            within_ranks + between_ranks);
  EXPECT_EQ(copied["bytes"]["fused"], 0);

  const json via_host = time_slabs({.peer = Peer::off, .mpi_route = MpiRoute::staged});
  EXPECT_EQ(via_host["bytes"]["peer"], 0);
  EXPECT_EQ(via_host["bytes"]["host"], 2 * (within_ranks + between_ranks));
  ASSERT_EQ(via_host["stages"].size(), 2);
  EXPECT_GT(via_host["stages"][0]["copy_seconds"], 0);
  EXPECT_EQ(via_host["stages"][0]["message_seconds"] > 0, ranks() > 1);
  EXPECT_GT(via_host["stages"][1]["transform_seconds"], 0);
  EXPECT_GT(via_host["seconds"], via_host["stages"][1]["transform_seconds"]);
}

TEST(Timings, AreOfTheLastCall) {
  Plan<float> plan(Context(MPI_COMM_WORLD, devices(2)),
                   {.size = {16, 16, 16}, .multipliers = {Multiplier::real}, .computing_parts = 2 * ranks()},
                   {.timings = true});
  auto field = plan.make_field();
  auto result = plan.make_field();
  auto spectrum = plan.make_spectrum();
  const auto table = plan.make_multiplier<float>();
  EXPECT_TRUE(fails_alike_everywhere([&] { static_cast<void>(plan.timings()); }, "make a call first"));
  plan.convolve(field, table, result);
  EXPECT_EQ(agreed_timings(plan)["stages"].size(), 3);
  plan.forward(field, spectrum);
  EXPECT_EQ(agreed_timings(plan)["stages"].size(), 2);
  EXPECT_EQ(plan.timings(), plan.timings());
}

TEST(Timings, NeedTheirSetting) {
  Plan<float> plan(Context(MPI_COMM_WORLD, devices(1)), {8, 8, 8});
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  plan.forward(field, spectrum);
  EXPECT_TRUE(fails_alike_everywhere([&] { static_cast<void>(plan.timings()); }, "HYFFT_TIMINGS=on"));
  plan.forward(field, spectrum);  // the plan is unharmed
}

}  // namespace
}  // namespace hyfft::test::timings_tests
