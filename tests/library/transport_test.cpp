// The transports that move rounds. The random tests draw the all-to-all too.
#include <numeric>

#include "comm/transport/all_to_all.hpp"
#include "comm/transport/nccl.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::transport_tests {
namespace {

constexpr Index3 size{12, 12, 8};

class Rounds : public ::testing::TestWithParam<Exchange> {
 protected:
  void SetUp() override {
    if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
    if (GetParam() != Exchange::nccl) return;
    const auto obstacle_to = [](int parts) {
      return failure_of([&] { require_nccl(Communicator(MPI_COMM_WORLD), devices(parts)); });
    };
    if (const auto obstacle = obstacle_to(1)) GTEST_SKIP() << *obstacle;
    if (!obstacle_to(2)) parts_ = 2;
  }

  [[nodiscard]] Plan<float> make_plan(double timeout = 0) const {
    return {Context(MPI_COMM_WORLD, devices(parts_)),
            {.size = size, .computing_parts = parts_ * ranks()},
            {.timeout = timeout, .ipc_ranks = 1, .exchange = GetParam()}};
  }

  int parts_ = 1;
};

TEST_P(Rounds, CarryManyCallsInChunks) {
  Case problem = open_case(size, Element::real32, parts_);
  problem.options = {.chunks = 5, .ipc_ranks = (ranks() + 1) / 2, .exchange = GetParam()};
  run_trial(problem, 3);
  problem.multipliers = {Multiplier::real, Multiplier::complex};
  run_convolution_trial(problem, 2);
}

TEST_P(Rounds, ARankInAnotherCallIsAnError) {
  Plan<float> plan = make_plan();
  EXPECT_TRUE(says(plan.describe(), GetParam() == Exchange::nccl ? "by nccl" : "by alltoall"));
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  const auto call = [&] {
    rank() == 0 ? plan.backward(spectrum, field) : plan.forward(field, spectrum);
    plan.synchronize();
  };
  EXPECT_TRUE(says(error_of(call), "is in another call"));
}

TEST_P(Rounds, ATimeoutEndsTheWaitAndItsAbortMessageThoseOfTheOthers) {
  Plan<float> plan = make_plan(rank() == 0 ? 0.3 : 0);
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  if (rank() != 1) {
    const auto call = [&] {
      plan.forward(field, spectrum);
      plan.synchronize();
    };
    EXPECT_TRUE(says(error_of(call), "rank 0: waited 0.3 s for rank 1"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

// The others wait in the download, outside the plan, and have no timeout.
TEST_P(Rounds, ARankThatRefusesACallEndsTheWaitOfTheOthers) {
  Plan<float> plan = make_plan();
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  const auto call = [&] {
    if (rank() == 1) plan.forward(std::vector<float*>(1), std::vector<std::complex<float>*>(1));
    plan.forward(field, spectrum);
    spectrum.download(0, std::vector<std::complex<float>>(spectrum.layouts()[0].box.volume()).data());
    plan.synchronize();
  };
  EXPECT_TRUE(says(error_of(call), "rank 1: "));
  MPI_Barrier(MPI_COMM_WORLD);
}

INSTANTIATE_TEST_SUITE_P(Transport, Rounds, ::testing::Values(Exchange::alltoall, Exchange::nccl));

TEST(Transport, NcclRefusesHostPartsAndASharedGpu) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  const Context context(MPI_COMM_WORLD, {devices(1)[0], devices(1)[0]});
  EXPECT_TRUE(fails_alike_everywhere([&] { Plan<float>(context, {size}, {.exchange = Exchange::nccl}); },
                                     "HYFFT_EXCHANGE is nccl, but"));
}

// The second round is empty on all ranks but two, and the first on all.
TEST(Transport, AnAllToAllJoinsPackedBlocksThatLieApartAndCutsLongOnes) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  std::array<unsigned char, 40> memory{};
  if (rank() == 0) std::iota(memory.begin(), memory.end(), 1);
  const auto packed_block = [&](Message::Way way, int start, int peer) {
    return Message{way, reinterpret_cast<std::byte*>(&memory[start]), 10, peer};
  };
  std::vector<MessageGroup> rounds(2);
  if (rank() == 0)
    rounds[1] = {packed_block(Message::Way::out, 30, 1), packed_block(Message::Way::out, 0, 1)};
  if (rank() == 1) rounds[1] = {packed_block(Message::Way::in, 0, 0), packed_block(Message::Way::in, 20, 0)};
  const std::unique_ptr<Transport> transport = open_all_to_all(Communicator(MPI_COMM_WORLD), rounds, 7);
  transport->start(0);
  transport->start(1);
  for (std::size_t finished = 0; finished < rounds.size();) finished += transport->poll().size();
  if (rank() != 1) return;
  std::array<unsigned char, 40> expected{};
  std::iota(expected.begin(), expected.begin() + 10, 31);
  std::iota(expected.begin() + 20, expected.begin() + 30, 1);
  EXPECT_EQ(memory, expected);
}

TEST(Transport, AnAllToAllThatIsGivenUpKeepsItsMemory) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  const auto memory = std::make_shared<std::byte>();
  std::vector<MessageGroup> rounds(1);
  if (rank() < 2)
    rounds[0] = {{rank() == 0 ? Message::Way::in : Message::Way::out, memory.get(), 1, 1 - rank()}};
  const std::unique_ptr<Transport> transport = open_all_to_all(Communicator(MPI_COMM_WORLD), rounds);
  if (rank() == 0) {
    transport->start(0);
    EXPECT_TRUE(transport->poll().empty());
  }
  transport->give_up(memory);
  EXPECT_EQ(memory.use_count(), rank() == 0 ? 2 : 1);
}

}  // namespace
}  // namespace hyfft::test::transport_tests
