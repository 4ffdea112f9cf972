// Bad input on one rank gives every rank the same clear error.
#include <optional>

#include "tests/support/testing.hpp"

namespace hyfft::test::bad_input_tests {
namespace {

using Complex = std::complex<float>;
constexpr Index3 size{16, 8, 8};

bool is_last() { return rank() == ranks() - 1; }

class BadInput : public ::testing::Test {
 protected:
  /// Breaks the last rank's problem, and expects every rank to throw those words.
  ::testing::AssertionResult refuses(const std::function<void(Problem&)>& corrupt, const std::string& words) {
    Problem problem{size, context_.split(size, {0, 1, 1}), context_.split(size, {1, 0, 1})};
    if (is_last()) corrupt(problem);
    return fails_alike_everywhere([&] { const Plan<Complex> plan(context_, problem); }, words);
  }

  Context context_{MPI_COMM_WORLD, devices(2)};
};

TEST_F(BadInput, Boxes) {
  EXPECT_TRUE(refuses([](Problem& p) { --p.field[1].box.lower[0]; }, "overlaps the box"));
  EXPECT_TRUE(refuses([](Problem& p) { --p.spectrum[1].box.upper[2]; }, "spectrum boxes leave a gap"));
  EXPECT_TRUE(refuses([](Problem& p) { --p.field[1].box.upper[0]; },
                      "64 points of the grid of 16x8x8 are in none, such as (15, 0, 0)"));
  EXPECT_TRUE(
      refuses([](Problem& p) { ++p.field[1].box.upper[0]; }, "not within the field's grid of 16x8x8"));
  EXPECT_TRUE(
      refuses([](Problem& p) { std::swap(p.field[0].box.lower, p.field[0].box.upper); }, "lower <= upper"));
  EXPECT_TRUE(refuses([](Problem& p) { p.field.resize(65); }, "the limit is 64"));
}

TEST_F(BadInput, Strides) {
  EXPECT_TRUE(refuses([](Problem& p) { p.field[0].strides = {64, 7, 1}; }, "needs at least 8 on axis 1"));
  EXPECT_TRUE(refuses([](Problem& p) { p.field[0].strides = {64, 8, -1}; }, "are positive"));
  EXPECT_TRUE(refuses([](Problem& p) { p.field[0].strides = {Index{1} << 62, 8, 1}; }, "2^48"));
}

TEST_F(BadInput, Sizes) {
  EXPECT_TRUE(refuses([](Problem& p) { p.size[1] = 0; }, "at least 1 point"));
  EXPECT_TRUE(refuses([](Problem& p) { p.size.fill(Index{1} << 30); }, "2^48 in all"));
  EXPECT_TRUE(fails_alike_everywhere([&] { static_cast<void>(context_.split(size, {5, 1, 1})); },
                                     "their product must be"));
}

TEST_F(BadInput, Devices) {
  EXPECT_TRUE(refuses(
      [](Problem& p) {
        for (Layout& layout : p.field) layout.device = Device::cuda(99);
      },
      "there is no GPU 99"));
  EXPECT_TRUE(fails_alike_everywhere(
      [] { const Context context(MPI_COMM_WORLD, is_last() ? std::vector{Device::cuda(99)} : devices(1)); },
      "there is no GPU 99"));
  EXPECT_TRUE(says(error_of([] { const Context context({Device::host(), Device::cuda(0)}); }),
                   "both host and GPU parts"));
}

TEST_F(BadInput, ASetting) {
  std::optional<Variable> bad;
  if (is_last()) bad.emplace("HYFFT_PEER", "yes");
  EXPECT_TRUE(fails_alike_everywhere([] { const Context context(MPI_COMM_WORLD, devices(1)); },
                                     "HYFFT_PEER is 'yes'"));
  EXPECT_TRUE(refuses([](Problem& /*problem*/) {}, "valid values are auto, store, copy, off"));
}

TEST_F(BadInput, ATracePathThatCannotBeWritten) {
  EXPECT_TRUE(fails_alike_everywhere(
      [&] { const Plan<float> plan(context_, {size}, {.trace = "/no/such/folder/t.json"}); },
      "cannot write the trace"));
}

TEST_F(BadInput, ARouteThatWouldCrash) {
  if (usable_routes().size() > 1) GTEST_SKIP() << "it needs GPUs and an MPI that is not CUDA-aware";
  EXPECT_TRUE(fails_alike_everywhere(
      [&] { const Plan<float> plan(context_, {size}, {.mpi_route = MpiRoute::direct}); }, "not CUDA-aware"));
}

TEST_F(BadInput, RanksThatDisagree) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  EXPECT_TRUE(
      refuses([](Problem& p) { p.size[2] = 9; }, "the size: it is 16x8x8 on rank 0 and 16x8x9 on rank"));
  EXPECT_TRUE(refuses([](Problem& p) { p.scaling = Scaling::forward; }, "disagree on Problem::scaling"));
  EXPECT_TRUE(refuses([](Problem& p) { p.in_place = true; }, "disagree on Problem::in_place"));
  EXPECT_TRUE(fails_alike_everywhere(
      [&] { is_last() ? (void)Plan<float>(context_, {size}) : (void)Plan<double>(context_, {size}); },
      "it is double on rank 0 and float on rank"));
  const Options options{.mpi_route = is_last() ? MpiRoute::staged : MpiRoute::automatic};
  EXPECT_TRUE(fails_alike_everywhere([&] { const Plan<float> plan(context_, {size}, options); },
                                     "disagree on HYFFT_MPI_ROUTE"));
}

TEST_F(BadInput, TooLittleMemory) {
  EXPECT_TRUE(fails_alike_everywhere(
      [&] { const Plan<Complex> plan(context_, {{1 << 15, 1 << 12, 1 << 12}}); }, "bytes are needed and"));
  EXPECT_EQ(error_of([&] { const Plan<Complex> plan(context_, {size}); }), "no error");
}

TEST_F(BadInput, ScatterAndGather) {
  auto field = Plan<float>(context_, {size}).make_field();
  EXPECT_TRUE(
      fails_alike_everywhere([&] { field.scatter_from(nullptr); }, "pointer to the whole grid is null"));
  EXPECT_TRUE(fails_alike_everywhere([&] { field.gather_to(nullptr, ranks()); }, "but the ranks are 0 to"));
  EXPECT_TRUE(says(error_of([&] { static_cast<void>(field.data(2)); }), "there is no array 2"));
}

class BadCall : public BadInput {
 protected:
  using Corruption = std::function<void(std::vector<Complex*>& in, std::vector<Complex*>& out)>;

  ::testing::AssertionResult refuses(const Corruption& corrupt, const std::string& words,
                                     bool in_place = false) {
    Plan<Complex> plan(context_, {.size = size, .in_place = in_place});
    auto field = plan.make_field();
    auto spectrum = in_place ? plan.make_spectrum(field) : plan.make_spectrum();
    std::vector in{field.data(0), field.data(1)};
    std::vector out{spectrum.data(0), spectrum.data(1)};
    if (is_last()) corrupt(in, out);
    return fails_alike_everywhere([&] { plan.forward(in, out); }, words);
  }
};

TEST_F(BadCall, Pointers) {
  EXPECT_TRUE(refuses([](auto& in, auto& /*out*/) { in[1] = nullptr; }, "field array 1 is null"));
  EXPECT_TRUE(
      refuses([](auto& /*in*/, auto& out) { out.pop_back(); }, "has 1 spectrum arrays, but the plan has 2"));
  EXPECT_TRUE(refuses([](auto& in, auto& out) { out[0] = in[0] + 1; }, "overlaps the output"));
  EXPECT_TRUE(refuses([](auto& /*in*/, auto& out) { ++out[0]; }, "pass the same address twice", true));
  EXPECT_TRUE(refuses(
      [](auto& in, auto& /*out*/) { in[0] = reinterpret_cast<Complex*>(reinterpret_cast<char*>(in[0]) + 1); },
      "is not aligned"));
}

TEST_F(BadCall, OneOutputForTwoParts) {
  const bool is_one_device = devices(2)[0] == devices(2)[1];
  EXPECT_TRUE(refuses([](auto& /*in*/, auto& out) { out[1] = out[0]; },
                      is_one_device ? "array of part 0 overlaps the spectrum array of part 1"
                                    : "spectrum array 1 is not in the memory of GPU"));
}

TEST_F(BadCall, RanksThatGoInDifferentDirections) {
  if (ranks() != 2) GTEST_SKIP() << "it needs two ranks";
  Plan<Complex> plan(context_, {size});
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  EXPECT_TRUE(
      says(error_of([&] { is_last() ? plan.forward(field, spectrum) : plan.backward(spectrum, field); }),
           "in the other direction"));
}

TEST_F(BadCall, ReachesRanksThatNeededNothingInTheirNextCollective) {
  Problem problem{size};
  if (is_last()) problem.field = {{{{}, size}, devices(1)[0]}};
  Plan<Complex> plan(context_, problem);
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  const auto work = [&] {
    if (is_last()) {
      plan.forward(nullptr, spectrum);
    } else {
      plan.forward(field, spectrum);
    }
    static_cast<void>(spectrum.norm());
  };
  EXPECT_TRUE(fails_alike_everywhere(work, "field array 0 is null"));
}

TEST_F(BadCall, AFieldOfAnotherPlan) {
  Plan<float> plan(Context(devices(1)), {size});
  auto field = plan.make_field();
  auto spectrum = Plan<float>(Context(devices(1)), {{4, 4, 4}}).make_spectrum();
  EXPECT_TRUE(says(error_of([&] { plan.forward(field, spectrum); }), "made for other layouts"));
  spectrum = plan.make_spectrum();
  EXPECT_TRUE(says(error_of([&] { plan.forward(field, spectrum, {nullptr, nullptr}); }), "has 2 streams"));
  EXPECT_EQ(error_of([&] { plan.forward(field, spectrum); }), "no error");
}

}  // namespace
}  // namespace hyfft::test::bad_input_tests
