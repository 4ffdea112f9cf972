// The fields of a batch, and the lines along an axis of kind none, never affect each other.
#include <algorithm>
#include <random>

#include "tests/support/trial.hpp"

namespace hyfft::test::isolation_tests {
namespace {

constexpr Kind fourier = Kind::fourier;
constexpr Kind none = Kind::none;

/// Marks the elements of a batch of such grids that lie in a field or a line that the test will corrupt.
std::vector<bool> mark_corrupted(const Problem& problem, const Index3& size) {
  std::vector<bool> marks;
  for (Index field = 0; field < problem.batch; ++field) {
    for_each_point({{}, size}, [&](const Index3& point) {
      Index sum = field;
      for (int axis = 0; axis < 3; ++axis) sum += problem.kinds[axis] == none ? point[axis] : 0;
      marks.push_back(sum % 3 != 1);
    });
  }
  return marks;
}

/// The other fields must keep every bit when some become far larger, or NaN.
template <class Real, class From, class To, class Call>
void expect_isolated(const std::vector<bool>& corrupted_inputs, const std::vector<bool>& corrupted_outputs,
                     Field<From>& from, Field<To>& to, const Call& call) {
  std::mt19937 random(corrupted_inputs.size());
  std::normal_distribution<Real> normal;
  std::vector<From> values(corrupted_inputs.size());
  std::generate_n(reinterpret_cast<Real*>(values.data()), values.size() * sizeof(From) / sizeof(Real),
                  [&] { return normal(random); });
  const auto result_with = [&](Real factor) {
    std::vector<From> input = values;
    for (std::size_t i = 0; i < input.size(); ++i) input[i] *= corrupted_inputs[i] ? factor : 1;
    from.scatter_from(input.data());
    call();
    std::vector<To> output(corrupted_outputs.size());
    to.gather_to(output.data());
    for (std::size_t i = 0; i < output.size(); ++i) output[i] = corrupted_outputs[i] ? To{} : output[i];
    return output;
  };
  const std::vector<To> plain = result_with(1);
  for (const Real factor : {Real{1e8F}, Real{NAN}})
    EXPECT_TRUE(result_with(factor) == plain) << "times " << factor;
}

template <class Real, class Mode = std::complex<Real>>
void expect_isolated(const Context& context, Problem problem, const Options& options) {
  problem.multipliers = {Multiplier::real};
  Plan<Real, Mode> plan(context, problem, options);
  SCOPED_TRACE(plan.describe());
  auto field = plan.make_field();
  auto result = plan.make_field();
  auto spectrum = plan.make_spectrum();
  auto table = plan.template make_multiplier<Real>();
  table.scatter_from(std::vector<Real>(Box{{}, plan.spectrum_size()}.volume(), 0.75).data());
  const std::vector<bool> points = mark_corrupted(problem, problem.size);
  const std::vector<bool> modes = mark_corrupted(problem, plan.spectrum_size());
  expect_isolated<Real>(points, modes, field, spectrum, [&] { plan.forward(field, spectrum); });
  expect_isolated<Real>(modes, points, spectrum, field, [&] { plan.backward(spectrum, field); });
  expect_isolated<Real>(points, points, field, result, [&] { plan.convolve(field, table, result); });
}

std::vector<Problem> problems_with_rows_of(Index n) {
  return {{.size = {1, 1, n}, .batch = 8},
          {.size = {3, 5, n}, .batch = 4},
          {.size = {4, 4, n}, .batch = 3, .kept = {3, 0, 7}},
          {.size = {5, 3, n}, .kinds = {none, fourier, fourier}},
          {.size = {3, 4, n}, .kinds = {Kind::dct2, none, fourier}},
          {.size = {3, n, 5}, .batch = 2, .kinds = {fourier, fourier, none}},
          {.size = {n, 3, 3}, .kinds = {fourier, none, Kind::dst1}}};
}

// cuFFT transforms real lines of these lengths in pairs. Of them, hyfft's own kernels support 39.
TEST(Isolation, HoldsAtOddAndEvenLengths) {
  if (ranks() > 2) GTEST_SKIP() << "two ranks are enough";
  const Context context(MPI_COMM_WORLD, devices(1));
  for (const Index n : {39, 131, 262}) {
    for (const Problem& problem : problems_with_rows_of(n)) {
      expect_isolated<float>(context, problem, {.kernels = Kernels::cufft});
      expect_isolated<double>(context, problem, {.kernels = Kernels::cufft});
      if (n == 39) expect_isolated<float>(context, problem, {.kernels = Kernels::own});
    }
  }
}

TEST(Isolation, HoldsForAFewLargeFields) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  expect_isolated<float>(Context(devices(1)), {.size = {33, 33, 131}, .batch = 3},
                         {.kernels = Kernels::cufft});
}

// The field is cut along its halved axis, so it crosses the wire while it is real.
TEST(Isolation, HoldsOnANarrowWire) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  const Context context(MPI_COMM_WORLD, devices(1));
  const Options options{.ipc_ranks = 1};
  for (Problem problem : problems_with_rows_of(15)) {
    const int halved = halved_axis_of(true, problem.kinds, {}).value();
    Index3 pieces{1, 1, 1};
    pieces[halved] = 0;
    problem.field = context.split(problem.size, pieces);
    problem.computing_parts = ranks();
    problem.wire = Wire::narrow;
    expect_isolated<float>(context, problem, options);
    expect_isolated<double>(context, problem, options);
  }
  const Problem real_to_real{.size = {7, 9, 3},
                             .batch = 3,
                             .kinds = {Kind::dct2, Kind::dst3, none},
                             .computing_parts = ranks(),
                             .wire = Wire::narrow};
  expect_isolated<float, float>(context, real_to_real, options);
}

}  // namespace
}  // namespace hyfft::test::isolation_tests
