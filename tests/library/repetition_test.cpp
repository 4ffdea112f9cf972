// Many calls of one plan, where a missing wait or a leak shows: alone, among threads, and for a long time.
#include <fmt/format.h>
#include <malloc.h>

#include <array>
#include <span>
#include <thread>

#include "kernels/device/devices.hpp"
#include "kernels/host/host_part.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::repetition_tests {
namespace {

template <class T>
Bytes bits_of(const Field<T>& field) {
  Bytes bits;
  for (std::size_t i = 0; i < field.layouts().size(); ++i) {
    std::vector<T> box(field.layouts()[i].box.volume());
    field.download(i, box.data());
    const std::span more = std::as_bytes(std::span(box));
    bits.insert(bits.end(), more.begin(), more.end());
  }
  return bits;
}

/// Transforms two random fields alternately, forward and back, through the same outputs. So whatever a call
/// reads too early or leaves unwritten belongs to the other field.
template <class Value>
class Alternation {
  using Mode = typename detail::Traits<Value>::Complex;

 public:
  /// The first results are checked against the reference.
  Alternation(const Context& context, const Index3& size, const Options& options)
      : plan_(context,
              {.size = size,
               .scaling = Scaling::backward,
               .computing_parts = context.ranks() * static_cast<int>(context.devices().size())},
              options) {
    constexpr bool real = std::is_floating_point_v<Value>;
    const double tolerance = sizeof(Mode) == 8 ? 1e-6 : 2e-15;
    for (unsigned side = 0; side < 2; ++side) {
      const Grid values = random_grid(size, real, side);
      fields_[side].scatter_from(narrow<Value>(values).data());
      first_[side] = there_and_back(fields_[side]);
      EXPECT_LT(error_in(spectrum_, reference_forward(values, real)), tolerance);
      EXPECT_LT(error_in(again_, values), 2 * tolerance);
    }
  }

  /// A round trip is two transforms. Each output is read as soon as its call has returned.
  void expect_same_bits(int round_trips) {
    for (const int end = round_trips_ + round_trips; round_trips_ < end; ++round_trips_)
      ASSERT_TRUE(there_and_back(fields_[round_trips_ % 2]) == first_[round_trips_ % 2])
          << "in round trip " << round_trips_;
  }

  [[nodiscard]] int transforms() const { return 2 * round_trips_; }

 private:
  std::array<Bytes, 2> there_and_back(const Field<Value>& field) {
    plan_.forward(field, spectrum_);
    Bytes modes = bits_of(spectrum_);
    plan_.backward(spectrum_, again_);
    return {std::move(modes), bits_of(again_)};
  }

  Plan<Value> plan_;
  std::array<Field<Value>, 2> fields_{plan_.make_field(), plan_.make_field()};
  Field<Mode> spectrum_ = plan_.make_spectrum();
  Field<Value> again_ = plan_.make_field();
  std::array<std::array<Bytes, 2>, 2> first_;
  int round_trips_ = 0;
};

// Unscaled, each round trip leaves a larger field for the next. On the host,
// the shuffled queues hold up any pack or unpack; on a GPU, another plan competes.
TEST(Repetition, RoundTripsWithNoWaitBetweenThemGiveTheBitsOfASerialRun) {
  const Context context(MPI_COMM_WORLD, devices(ranks() == 1 ? 4 : 1));
  const std::vector values = narrow<double>(random_grid({32, 32, 32}, true, 1));
  const auto bits_after_50 = [&](int streams) {
    Plan<double> plan(context, {{32, 32, 32}}, {.streams = streams, .chunks = 4, .peer = Peer::copy});
    const std::vector<Stream> unwaited(plan.devices().size());
    auto field = plan.make_field();
    auto spectrum = plan.make_spectrum();
    field.scatter_from(values.data());
    for (int round_trip = 0; round_trip < 50; ++round_trip) {
      streams == 1 ? plan.forward(field, spectrum) : plan.forward(field, spectrum, unwaited);
      streams == 1 ? plan.backward(spectrum, field) : plan.backward(spectrum, field, unwaited);
    }
    return bits_of(field);
  };
  const Bytes serial = bits_after_50(1);
  const Index side = on_gpu() ? 256 : 4;
  Plan<float> other(Context({context.devices()[0]}), {{side, side, side}}, {.effort = Effort::instant});
  const auto input = other.make_field();
  auto output = other.make_spectrum();
  const std::jthread rival([&](const std::stop_token& stop) {
    while (on_gpu() && !stop.stop_requested()) other.forward(input, output);
  });
  EXPECT_TRUE(bits_after_50(4) == serial);
}

/// Makes calls on random data with no wait between them, so that each is enqueued while earlier ones have yet
/// to run. They share the plan's buffers, and nothing but the engine keeps them apart.
void expect_queued_calls_are_right(int parts, const Options& options, unsigned seed) {
  using Complex = std::complex<double>;
  constexpr Index3 size{8, 8, 4};
  constexpr unsigned calls = 6;
  shuffle_host_queues(seed + rank());
  Plan<Complex> plan(Context(MPI_COMM_WORLD, devices(parts)),
                     {.size = size, .computing_parts = parts * ranks()}, options);
  const auto is_forward = [](unsigned call) { return call % 3 != 2; };
  std::vector<Grid> values;
  std::vector<Field<Complex>> inputs;
  std::vector<Field<Complex>> outputs;
  for (unsigned call = 0; call < calls; ++call) {
    values.push_back(random_grid(size, false, seed * calls + call));
    inputs.push_back(is_forward(call) ? plan.make_field() : plan.make_spectrum());
    outputs.push_back(is_forward(call) ? plan.make_spectrum() : plan.make_field());
    inputs.back().scatter_from(narrow<Complex>(values.back()).data());
  }

  const std::vector<Stream> streams(parts);
  const Bytes unwritten = bits_of(outputs[0]);
  leaves_host_calls_queued = true;
  for (unsigned call = 0; call < calls - 1; ++call) {
    if (is_forward(call)) {
      plan.forward(inputs[call], outputs[call], streams);
    } else {
      plan.backward(inputs[call], outputs[call], streams);
    }
  }
  EXPECT_TRUE(on_gpu() || ranks() > 1 || bits_of(outputs[0]) == unwritten) << "the calls do not overlap";
  plan.backward(inputs.back(), outputs.back());
  leaves_host_calls_queued = false;

  for (unsigned call = 0; call < calls; ++call) {
    const Grid expected = is_forward(call) ? reference_forward(values[call], false)
                                           : reference_backward(values[call], size, false);
    EXPECT_LT(error_in(outputs[call], expected), 2e-15) << "in call " << call << " with seed " << seed;
  }
}

TEST(Repetition, ACallWaitsForTheOneBeforeOnAllPartsOfTheRank) {
  for (int seed = 0; seed < 12; ++seed)
    expect_queued_calls_are_right(
        3, {.chunks = 1 + seed % 3, .peer = seed % 2 == 0 ? Peer::store : Peer::copy, .ipc_ranks = 1}, seed);
}

TEST(Repetition, ACallWaitsForTheOneBeforeOnAllRanksThatShareMemory) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  for (int seed = 0; seed < 12; ++seed)
    expect_queued_calls_are_right(1,
                                  {.chunks = 1 + seed % 3,
                                   .peer = seed % 2 == 0 ? Peer::store : Peer::copy,
                                   .ipc_ranks = seed % 4 == 3 ? 2 : 0},
                                  seed);
}

// These calls begin with no barrier, so only their own waits keep them apart.
TEST(Repetition, QueuedSolvesOnAllRanksThatShareMemoryKeepApart) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  constexpr Index3 size{8, 8, 6};
  constexpr unsigned calls = 5;
  for (unsigned seed = 0; seed < 12; ++seed) {
    shuffle_host_queues(seed + rank());
    const int parts = 1 + static_cast<int>(seed % 2);
    const Context context(MPI_COMM_WORLD, devices(parts));
    const Index3 split = std::array<Index3, 3>{{{0, 1, 1}, {1, 1, 0}, {0, 0, 0}}}[seed % 3];
    PmeSolver<double> solver(
        context, {.size = size, .grid = context.split(size, split), .computing_parts = parts * ranks()},
        {.streams = 1, .chunks = 1, .ipc_ranks = 0});
    solver.set_ewald({.cell = {{{3, 0, 0}, {1, 3, 0}, {0, 1, 3}}}, .alpha = 2, .coulomb = 1});
    std::vector<Field<double>> charges;
    std::vector<Field<double>> potentials;
    for (unsigned call = 0; call < calls; ++call) {
      charges.push_back(solver.make_grid());
      potentials.push_back(solver.make_grid());
      charges.back().scatter_from(narrow<double>(random_grid(size, true, seed * calls + call)).data());
    }

    leaves_host_calls_queued = true;
    for (unsigned call = 0; call < calls; ++call)
      solver.solve(charges[call], potentials[call], std::vector<Stream>(parts));
    leaves_host_calls_queued = false;
    solver.synchronize();

    for (unsigned call = 0; call < calls; ++call) {
      Field<double> alone = solver.make_grid();
      solver.solve(charges[call], alone);
      solver.synchronize();
      EXPECT_TRUE(bits_of(potentials[call]) == bits_of(alone)) << "in call " << call << " with seed " << seed;
    }
  }
}

TEST(Repetition, ARankWithNothingToSolveDoesNotLeaveBeforeTheOthers) {
  if (ranks() < 3) GTEST_SKIP() << "it needs three ranks";
  const Context context(MPI_COMM_WORLD, devices(1));
  const Box half{{Index{4} * rank(), 0, 0}, {Index{4} * rank() + 4, 8, 6}};
  PmeSolver<double> solver(
      context,
      {.size = {8, 8, 6}, .grid = {{rank() < 2 ? half : Box{}, context.devices()[0]}}, .computing_parts = 2},
      {.streams = 1, .chunks = 1, .ipc_ranks = 0});
  solver.set_ewald({.cell = {{{3, 0, 0}, {1, 3, 0}, {0, 1, 3}}}, .alpha = 2, .coulomb = 1});
  Field<double> charge = solver.make_grid();
  Field<double> potential = solver.make_grid();
  if (rank() < 2) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(error_of([&] { solver.solve(charge, potential); }), "no error");
}

TEST(Repetition, ThinChunksOnFourStreamsGiveTheSameBitsEveryTime) {
  for (const Index3& size : {Index3{3, 4, 5}, {131, 6, 10}}) {
    Alternation<float>(Context(MPI_COMM_WORLD, devices(2)), size,
                       {.streams = 4, .chunks = 64, .peer = Peer::copy})
        .expect_same_bits(seeds(ranks() == 1 ? 500 : 10));
  }
}

TEST(Threads, EightPlansOfFourPartsShareTheMachine) {
  if (ranks() > 2) GTEST_SKIP() << "two ranks are enough";
  const std::vector<Device> four = devices(4);
  std::array<std::jthread, 8> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      Alternation<std::complex<float>>(Context(four), {16, 16, 16}, {.peer = Peer::copy})
          .expect_same_bits(20);
    });
  }
}

TEST(Threads, EachMayHaveAPlanOnItsOwnCommunicatorIfMpiAllowsIt) {
  int level = 0;
  MPI_Query_thread(&level);
  std::array<MPI_Comm, 2> communicators{};
  for (MPI_Comm& communicator : communicators) MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
  const std::vector<Device> mine = devices(1);
  const auto work = [&](MPI_Comm communicator) {
    const std::string error = error_of([&] {
      Alternation<std::complex<double>>(Context(communicator, mine), {16, 16, 16}, {}).expect_same_bits(5);
    });
    EXPECT_TRUE(says(error, level == MPI_THREAD_MULTIPLE ? "no error" : "this thread may not call MPI"));
  };
  {
    const std::jthread first(work, communicators[0]);
    const std::jthread second(work, communicators[1]);
  }
  for (MPI_Comm& communicator : communicators) MPI_Comm_free(&communicator);
}

TEST(Threads, APlanRunsInsideTheCallersParallelRegion) {
#pragma omp parallel num_threads(2)
  {
#pragma omp master
    run_trial(open_case({16, 16, 16}, Element::real32, 4));
  }
}

/// Bytes that this process has on its heap, and that all processes have on its GPU.
std::array<Index, 2> memory_in_use(const Part& part) {
  MPI_Barrier(MPI_COMM_WORLD);
  const Part::Scope scope(part);
  const struct mallinfo2 heap = mallinfo2();
  const Index on_device =
      on_gpu() ? find_gpus().visible[part.device().ordinal].memory_bytes - part.free_bytes(Memory::device)
               : 0;
  MPI_Barrier(MPI_COMM_WORLD);
  return {static_cast<Index>(heap.uordblks + heap.hblkhd), on_device};
}

// The first calls record graphs, and fill MPI's pools.
TEST(Soak, TheSameBitsAndFlatMemory) {
  const int round_trips = (count_or(200) + 1) / 2;
  const Parts parts = open_parts(devices(1));
  Alternation<float> alternation(Context(MPI_COMM_WORLD, devices(2)), {24, 20, 18}, {.chunks = 3});
  alternation.expect_same_bits(std::min(round_trips / 2, 500));
  const auto [heap, gpu] = memory_in_use(*parts[0]);
  alternation.expect_same_bits(round_trips - alternation.transforms() / 2);
  const auto [later_heap, later_gpu] = memory_in_use(*parts[0]);
  EXPECT_LE(later_heap, heap + (1 << 18)) << "the pools of MPI and CUDA may still grow, but by little";
  EXPECT_LE(later_gpu, gpu);
  fmt::print("rank {}: {} transforms; the heap grew by {} bytes and the GPU's memory by {}\n", rank(),
             alternation.transforms(), later_heap - heap, later_gpu - gpu);
}

}  // namespace
}  // namespace hyfft::test::repetition_tests
