// Counts the messages of calls in MPI itself, by taking the place of its send.
#include <dlfcn.h>
#include <mpi.h>

#include <complex>
#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <vector>

#include "comm/bootstrap/channel.hpp"
#include "tests/support/movements.hpp"
#include "tests/support/polls.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::message_count_tests {
namespace {

struct Sends {
  std::map<int, int> by_peer;
  int with_datatypes = 0;
  std::map<std::int64_t, int> by_poll;  // the number of polls that came before
};

Sends* counted = nullptr;

Sends count_sends(const std::function<void()>& call) {
  Sends sends;
  counted = &sends;
  call();
  counted = nullptr;
  return sends;
}

class MessageCount : public ::testing::Test {
 protected:
  using Complex = std::complex<double>;
  static constexpr int parts = 4;
  static constexpr int chunks = 2;
  static constexpr Index3 size{96, 96, 64};

  void SetUp() override {
    if (ranks() == 1 || ranks() > 4) GTEST_SKIP() << "it needs 2 to 4 ranks";
  }

  static Options by_mpi(MpiRoute route) {
    return {.chunks = chunks, .mpi_route = route, .ipc_ranks = 1, .exchange = Exchange::p2p};
  }

  /// In each of the call's rounds, every rank has enough for every other to fill its share of the links.
  static void expect_full_rounds(int rounds, const std::function<void()>& call) {
    const Sends sends = count_sends(call);
    EXPECT_EQ(sends.by_peer.size(), ranks() - 1);
    for (const auto& [peer, messages] : sends.by_peer)
      EXPECT_EQ(messages, rounds * (parts / (ranks() - 1))) << "to rank " << peer;
    EXPECT_EQ(sends.with_datatypes, 0);
  }

  template <class T>
  static void fill_at_random(Field<T>& field) {
    std::minstd_rand random(rank() + 1);
    for (std::size_t i = 0; i < field.layouts().size(); ++i) {
      std::vector<T> values(field.layouts()[i].box.volume());
      for (T& value : values) value = static_cast<double>(random() % 1000);
      field.upload(i, values.data());
    }
  }

  Context context_{MPI_COMM_WORLD, devices(parts)};
  std::vector<Layout> rows_ = context_.split(size, {0, 1, 1});
  std::vector<Layout> columns_ = context_.split(size, {1, 0, 1});
};

TEST_F(MessageCount, OfTransformsAndConvolutionsOnEitherWire) {
  Problem problem{.size = size, .field = rows_, .spectrum = columns_, .multipliers = {Multiplier::real}};
  Plan<Complex> without_messages(context_, problem, {.ipc_ranks = 0});
  auto field = without_messages.make_field();
  auto expected = without_messages.make_spectrum();
  auto spectrum = without_messages.make_spectrum();
  auto result = without_messages.make_field();
  fill_at_random(field);
  without_messages.forward(field, expected);
  for (const MpiRoute route : usable_routes()) {
    for (const Wire wire : {Wire::exact, Wire::narrow}) {
      problem.wire = wire;
      Plan<Complex> plan(context_, problem, by_mpi(route));
      const auto table = plan.make_multiplier<double>();
      expect_full_rounds(2 * chunks, [&] { plan.convolve(field, table, result); });
      expect_full_rounds(chunks, [&] { plan.backward(expected, result); });
      expect_full_rounds(chunks, [&] { plan.forward(field, spectrum); });
      EXPECT_LT(spectrum.distance(expected), (wire == Wire::exact ? 1e-14 : 1e-7) * expected.norm());
    }
  }
}

TEST_F(MessageCount, OfReshapes) {
  for (const MpiRoute route : usable_routes()) {
    Reshape<Complex> reshape(context_, {size, rows_, columns_}, by_mpi(route));
    auto source = reshape.make_source();
    auto target = reshape.make_target();
    auto result = reshape.make_source();
    fill_at_random(source);
    expect_full_rounds(chunks, [&] { reshape.forward(source, target); });
    expect_full_rounds(chunks, [&] { reshape.backward(target, result); });
    EXPECT_EQ(result.distance(source), 0);
  }
}

// Each of these messages has blocks of all parts, so all become ready at once.
TEST_F(MessageCount, BetweenTwoPollsIsAtMostEight) {
  const Context context(MPI_COMM_WORLD, devices(12));
  constexpr Index3 large{96, 96, 144};
  Reshape<Complex> reshape(context, {large, context.split(large, {0, 1, 1}), context.split(large, {1, 0, 1})},
                           {.chunks = 1, .ipc_ranks = 1, .exchange = Exchange::p2p});
  const auto source = reshape.make_source();
  auto target = reshape.make_target();
  const Sends sends = count_sends([&] { reshape.forward(source, target); });
  EXPECT_EQ(sends.by_peer.begin()->second * (ranks() - 1), 12);
  for (const auto& [poll, burst] : sends.by_poll) EXPECT_LE(burst, 8);
}

// A trial fills once and adds once, and its patches are too small to be worth a second message.
TEST_F(MessageCount, OfHalos) {
  for (int seed = 0; seed < seeds(12); ++seed) {
    HaloCase problem(seed, ranks());
    problem.options = by_mpi(usable_routes()[seed % usable_routes().size()]);
    for (const auto& [peer, messages] : count_sends([&] { run_halo_trial(problem); }).by_peer)
      EXPECT_LE(messages, 2) << to_string(problem);
  }
}

}  // namespace
}  // namespace hyfft::test::message_count_tests

extern "C" int MPI_Isend(const void* data, int count, MPI_Datatype type, int rank, int tag,
                         MPI_Comm communicator, MPI_Request* request) {
  using hyfft::test::message_count_tests::counted;
  if (counted != nullptr && tag >= hyfft::Channel::first_free_tag) {
    ++counted->by_peer[rank];
    counted->with_datatypes += type == MPI_BYTE ? 0 : 1;
    ++counted->by_poll[hyfft::test::polls_of_mpi];
  }
  // The next one may be that of the virtual GPUs.
  static const auto next = reinterpret_cast<decltype(&MPI_Isend)>(dlsym(RTLD_NEXT, "MPI_Isend"));
  return next(data, count, type, rank, tag, communicator, request);
}
