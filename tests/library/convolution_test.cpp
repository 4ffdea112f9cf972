// Convolutions against the reference, and with bad input.
#include "tests/support/reference.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::convolution_tests {
namespace {

using Complex = std::complex<float>;
constexpr Index3 size{16, 8, 6};
constexpr std::array elements{Element::real32, Element::real64, Element::complex32, Element::complex64};

bool is_last() { return rank() == ranks() - 1; }

TEST(Convolution, RandomProblems) {
  for (int seed = 0; seed < seeds(on_gpu() ? 30 : 200) && !HasFailure(); ++seed) {
    Case problem = random_convolution(2000 * ranks() + seed, ranks(), seed % 8 == 0 ? 30 : 14);
    choose_route(problem.options, seed);
    run_convolution_trial(problem, 2);
  }
}

TEST(Convolution, OwnKernelsOnRandomProblems) {
  if (!on_gpu()) GTEST_SKIP() << "it needs --device=gpu";
  for (int seed = 0; seed < seeds(6) && !HasFailure(); ++seed) {
    Case problem = random_convolution(7000 * ranks() + seed, ranks(), 40);
    problem.options.kernels = Kernels::own;
    run_convolution_trial(problem);
  }
}

TEST(Convolution, OpenLayoutsInAndOutOfPlace) {
  for (const Element element : elements) {
    for (const int parts : {1, 2}) {
      for (const bool in_place : {false, true}) {
        Case problem = open_case({20, 12, 10}, element, parts);
        problem.in_place = in_place;
        problem.scaling = Scaling::symmetric;
        problem.multipliers = {Multiplier::complex, Multiplier::real};
        problem.options = {.chunks = 5, .kernels = is_single(element) ? Kernels::own : Kernels::automatic};
        run_convolution_trial(problem, 2);
      }
    }
  }
}

TEST(Convolution, BricksOnEveryLinkAndRoute) {
  for (const MpiRoute route : usable_routes()) {
    for (const Peer peer : {Peer::store, Peer::copy, Peer::off}) {
      const bool uses_peer_links = route == MpiRoute::gateway || (on_gpu() && route == MpiRoute::direct);
      if (uses_peer_links && peer == Peer::off) continue;
      Case problem = open_case({12, 10, 8}, Element::real64, 4);
      problem.field = even_boxes(problem.size, {ranks(), 2, 2});
      problem.spectrum = even_boxes(problem.spectrum_size(), {2, 2, ranks()});
      problem.multipliers = {Multiplier::real, Multiplier::complex};
      problem.options = {
          .chunks = 4, .peer = peer, .mpi_route = route, .ipc_ranks = peer == Peer::copy ? 0 : 1};
      run_convolution_trial(problem);
    }
  }
}

TEST(Convolution, LinesAPointAndTheMostMultipliers) {
  for (const Index3& extents : {Index3{32, 1, 1}, {1, 32, 1}, {1, 1, 32}, {1, 1, 1}}) {
    for (const Element element : {Element::real32, Element::complex64}) {
      Case problem = open_case(extents, element, 2);
      problem.multipliers.assign(max_multipliers, Multiplier::complex);
      run_convolution_trial(problem);
    }
  }
}

TEST(Convolution, IsForwardTimesATableThatMayChangeThenBackward) {
  Plan<float> plan(Context(MPI_COMM_WORLD, devices(2)),
                   {.size = size, .scaling = Scaling::backward, .multipliers = {Multiplier::real}});
  const std::vector grid = narrow<float>(random_grid(size, true, 1));
  auto field = plan.make_field();
  auto result = plan.make_field();
  auto table = plan.make_multiplier<float>();
  field.scatter_from(grid.data());
  for (std::size_t i = 0; i < table.layouts().size(); ++i)
    EXPECT_EQ(table.layouts()[i].box.upper, plan.problem().spectrum[i].box.upper);

  for (const float factor : {1.0F, -2.0F}) {
    table.scatter_from(std::vector<float>(grid.size(), factor).data());
    plan.convolve(field, table, result);
    EXPECT_NEAR(result.distance(field) / field.norm(), std::abs(factor - 1), 1e-5);
  }
  EXPECT_TRUE(says(plan.describe(), "a convolution with 1 multiplier multiplies at stage 1, by "));
}

TEST(Convolution, TakesPointersListsAndStreams) {
  Plan<Complex> plan(
      Context(devices(1)),
      {.size = size, .scaling = Scaling::forward, .multipliers = {Multiplier::real, Multiplier::complex}});
  const auto points = static_cast<std::size_t>(Box{{}, size}.volume());
  auto field = plan.make_field();
  auto first = plan.make_field();
  auto second = plan.make_field();
  auto reals = plan.make_multiplier<float>();
  auto modes = plan.make_multiplier<Complex>();
  field.upload(0, std::vector<Complex>(points, 1).data());
  reals.upload(0, std::vector<float>(points, 2).data());
  modes.upload(0, std::vector<Complex>(points, {0, 3}).data());
  plan.convolve(field, {{reals.data(0), first.data(0)}, {modes.data(0), second}}, nullptr);
  EXPECT_NEAR(first.norm() / field.norm(), 2, 1e-5);
  EXPECT_NEAR(second.norm() / field.norm(), 3, 1e-5);
}

class BadConvolution : public ::testing::Test {
 protected:
  struct CallArrays {
    std::vector<float*> input, real, first, second;
    std::vector<Complex*> complex;
  };
  using Products = std::vector<Product<float>>;

  ::testing::AssertionResult refuses_problem(const std::vector<Multiplier>& last_ranks,
                                             const std::string& words) {
    if (is_last()) problem_.multipliers = last_ranks;
    return fails_alike_everywhere([&] { const Plan<float> plan(context_, problem_); }, words);
  }

  /// Breaks the last rank's call, and expects every rank to throw those words.
  ::testing::AssertionResult refuses(const std::function<void(CallArrays&, Products&)>& corrupt,
                                     const std::string& words) {
    Plan<float> plan(context_, problem_);
    auto input = plan.make_field();
    auto first = plan.make_field();
    auto second = plan.make_field();
    auto real = plan.make_multiplier<float>();
    auto complex = plan.make_multiplier<Complex>();
    const auto both = [](auto& field) { return std::vector{field.data(0), field.data(1)}; };
    CallArrays given{both(input), both(real), both(problem_.in_place ? input : first), both(second),
                     both(complex)};
    Products products{{given.real, given.first}, {given.complex, given.second}};
    if (is_last()) corrupt(given, products);
    return fails_alike_everywhere([&] { plan.convolve(given.input, products); }, words);
  }

  Context context_{MPI_COMM_WORLD, devices(2)};
  Problem problem_{.size = size, .multipliers = {Multiplier::real, Multiplier::complex}};
};

TEST_F(BadConvolution, Problems) {
  EXPECT_TRUE(refuses_problem(std::vector(max_multipliers + 1, Multiplier::real), "the limit is 16"));
  if (ranks() > 1) {
    EXPECT_TRUE(refuses_problem({Multiplier::real}, "disagree on Problem::multipliers"));
  }
}

TEST_F(BadConvolution, APlanWithNoMultipliers) {
  auto table = Plan<float>(context_, problem_).make_multiplier<float>();
  Plan<float> plan(context_, {size});
  auto field = plan.make_field();
  auto result = plan.make_field();
  EXPECT_TRUE(says(error_of([&] { static_cast<void>(plan.make_multiplier<float>()); }), "does not convolve"));
  EXPECT_TRUE(says(error_of([&] { plan.convolve(field, table, result); }), "does not convolve"));
}

TEST_F(BadConvolution, CountsKindsAndNulls) {
  EXPECT_TRUE(refuses([](CallArrays& /*g*/, Products& p) { p.pop_back(); }, "has 1 multipliers, but"));
  EXPECT_TRUE(refuses([](CallArrays& /*g*/, Products& p) { p.resize(40, p[0]); }, "has 40 multipliers, but"));
  EXPECT_TRUE(refuses([](CallArrays& g, Products& p) { p[1].multiplier = g.real; },
                      "output 1 of the convolution, the multiplier holds float, but"));
  EXPECT_TRUE(
      refuses([](CallArrays& g, Products& p) { p[0].multiplier = g.real[0]; }, "has 1 multiplier arrays"));
  EXPECT_TRUE(
      refuses([](CallArrays& g, Products& /*p*/) { g.real[1] = nullptr; }, "multiplier array 1 is null"));
  EXPECT_TRUE(refuses([](CallArrays& g, Products& /*p*/) { g.second[0] = nullptr; },
                      "output 1 of the convolution, field array 0 is null"));
}

TEST_F(BadConvolution, Overlaps) {
  EXPECT_TRUE(
      refuses([](CallArrays& g, Products& /*p*/) { g.second[1] = g.input[1]; }, "overlaps the output"));
  EXPECT_TRUE(refuses([](CallArrays& g, Products& /*p*/) { g.second[0] = g.first[0] + 1; },
                      "the field overlaps output 0"));
  EXPECT_TRUE(refuses([](CallArrays& g, Products& /*p*/) { g.real[0] = g.second[0]; },
                      "the multiplier overlaps output 1"));
  problem_.overwrite_input = true;
  EXPECT_TRUE(refuses([](CallArrays& g, Products& /*p*/) { g.real[0] = g.input[0]; },
                      "the multiplier overlaps the input"));
  problem_.in_place = true;
  EXPECT_TRUE(refuses([](CallArrays& g, Products& /*p*/) { std::swap(g.first[0], g.second[0]); },
                      "pass the same address twice"));
}

TEST_F(BadConvolution, AMultiplierOfOtherLayouts) {
  auto field = Plan<float>(context_, problem_).make_field();
  EXPECT_TRUE(refuses([&](CallArrays& /*g*/, Products& p) { p[0].multiplier = field; },
                      "make it with plan.make_multiplier()"));
}

}  // namespace
}  // namespace hyfft::test::convolution_tests
