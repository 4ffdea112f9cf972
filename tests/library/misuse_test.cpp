// Every kind of operation refuses calls that would race or write out of bounds, and still works afterwards.
#include <atomic>
#include <thread>

#include "kernels/device/devices.hpp"
#include "tests/support/pme_reference.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::misuse_tests {
namespace {

using Complex = std::complex<float>;
using Reals = std::vector<float*>;
using Modes = std::vector<Complex*>;
constexpr Index3 size{8, 6, 4};

/// Two parts on one device, and poisoned memory there.
class Misuse : public ::testing::Test {
 protected:
  /// The offset counts floats, of which a slab has 96.
  [[nodiscard]] float* at(Index offset) const { return memory_.address().as<float>() + offset; }
  [[nodiscard]] Complex* modes_at(Index offset) const { return reinterpret_cast<Complex*>(at(offset)); }

  /// Checks that the call throws those words, and that it has written nothing.
  ::testing::AssertionResult refuses(const std::function<void()>& call, const std::string& words) {
    const Bytes before = memory_.host();
    const std::string error = error_of(call);
    memory_.pull();
    if (memory_.host() != before) return ::testing::AssertionFailure() << "memory was written: " << error;
    return says(error, words);
  }

  /// `call` takes the arrays that it writes.
  void expect_bad_outputs_refused(const std::function<void(const Reals&, const std::vector<Stream>&)>& call) {
    const auto with = [&](const Reals& arrays, std::size_t streams = 2) {
      return [=] { call(arrays, std::vector<Stream>(streams)); };
    };
    EXPECT_TRUE(refuses(with({at(0), nullptr}), "array 1 is null"));
    EXPECT_TRUE(refuses(with({at(0)}), "give one pointer for each"));
    EXPECT_TRUE(refuses(with({at(0), at(400), at(800)}), "give one pointer for each"));
    EXPECT_TRUE(refuses(with({at(0), at(400)}, 3), "has 3 streams"));
    EXPECT_TRUE(refuses(with({at(0), at(95)}), "array of part 0 overlaps the"));
    EXPECT_TRUE(refuses(with({at(95), at(0)}), "array of part 0 overlaps the"));
    if (on_gpu()) {
      std::vector<float> host(400);
      EXPECT_TRUE(refuses(with({at(0), host.data()}), "array 1 is not in the memory of GPU"));
    }
    EXPECT_EQ(error_of(with({at(0), at(400)})), "no error");
  }

  Device device_ = devices(1)[0];
  Context context_{{device_, device_}};
  std::vector<Layout> slabs_ = context_.split(size, {2, 1, 1});
  std::vector<Layout> columns_ = context_.split(size, {1, 2, 1});
  Parts parts_ = open_parts({device_});
  Mirror memory_{*parts_[0], 2000 * sizeof(float)};
};

/// Two threads call until one of them is refused. Nothing else may go wrong.
void expect_one_thread_at_a_time(const std::function<void()>& call) {
  std::atomic<bool> has_failed = false;
  const auto work = [&] {
    for (int attempt = 0; attempt < 100'000 && !has_failed; ++attempt) {
      const std::string error = error_of(call);
      if (error == "no error") continue;
      has_failed = true;
      EXPECT_TRUE(says(error, "two threads are using one plan at once"));
    }
  };
  {
    const std::jthread rival(work);
    work();
  }
  EXPECT_TRUE(has_failed);
  EXPECT_EQ(error_of(call), "no error");
}

TEST_F(Misuse, OfAPlan) {
  Plan<float> plan(context_, {size, slabs_});
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  expect_bad_outputs_refused(
      [&](const Reals& arrays, const auto& streams) { plan.backward(spectrum, arrays, streams); });
  expect_one_thread_at_a_time([&] { plan.forward(field, spectrum); });
}

TEST_F(Misuse, OfAConvolution) {
  Plan<float> plan(context_, {.size = size, .field = slabs_, .multipliers = {Multiplier::real}});
  auto field = plan.make_field();
  auto table = plan.make_multiplier<float>();
  expect_bad_outputs_refused(
      [&](const Reals& arrays, const auto& streams) { plan.convolve(field, table, arrays, streams); });
  expect_one_thread_at_a_time([&] { plan.convolve(field, table, {at(0), at(400)}); });
}

TEST_F(Misuse, OfAReshape) {
  Reshape<float> reshape(context_, {size, slabs_, columns_});
  auto source = reshape.make_source();
  EXPECT_TRUE(refuses([&] { reshape.forward({at(0), at(400)}, {at(800), at(95)}); },
                      "input of part 0 overlaps the output of part 1"));
  EXPECT_TRUE(refuses([&] { reshape.backward(source, {at(0), at(400)}); }, "made for other layouts"));
  expect_bad_outputs_refused(
      [&](const Reals& arrays, const auto& streams) { reshape.forward(source, arrays, streams); });
  expect_one_thread_at_a_time([&] { reshape.forward(source, {at(0), at(400)}); });
}

TEST_F(Misuse, OfAHalo) {
  HaloProblem problem{size, slabs_, {slabs_[0].box, slabs_[1].box}};
  for (Layout& array : problem.arrays) ++array.box.upper[0];
  Halo<float> halo(context_, problem);
  EXPECT_TRUE(refuses([&] { halo.fill({at(0), at(96)}); }, "array of part 0 overlaps the"));
  expect_bad_outputs_refused([&](const Reals& arrays, const auto& streams) { halo.add(arrays, streams); });
  expect_one_thread_at_a_time([&] { halo.fill({at(0), at(400)}); });
}

TEST_F(Misuse, OfASolver) {
  PmeSolver<float> solver(context_,
                          {.size = size, .grid = slabs_, .borrows_multiplier = true, .computing_parts = 2});
  solver.set_ewald(random_ewald(size, 1));
  solver.use_multiplier({at(1000), at(1200)});
  const auto with_shares = [&](Index first, Index second) {
    return [&, first, second] {
      solver.solve_and_share({at(0), at(200)}, {at(400), at(600)},
                             {reinterpret_cast<PmeSums*>(at(first)), reinterpret_cast<PmeSums*>(at(second))},
                             {nullptr, nullptr});
    };
  };
  EXPECT_TRUE(refuses(with_shares(800, 812), "shares 0 and 1 of the sums overlap"));
  EXPECT_TRUE(refuses(with_shares(188, 800), "share 0 of the sums overlaps a grid array"));
  EXPECT_TRUE(refuses(with_shares(800, 494), "share 1 of the sums overlaps a grid array"));
  EXPECT_TRUE(refuses(with_shares(800, 1200), "share 1 of the sums overlaps a multiplier array"));
  auto charge = solver.make_grid();
  EXPECT_TRUE(refuses([&] { solver.solve(charge, {at(0), at(1001)}); }, "multiplier overlaps output 0"));
  expect_bad_outputs_refused(
      [&](const Reals& arrays, const auto& streams) { solver.solve(charge, arrays, streams); });
  EXPECT_EQ(error_of(with_shares(800, 814)), "no error");
  expect_one_thread_at_a_time([&] { solver.solve(charge, {at(0), at(400)}); });
}

TEST_F(Misuse, OfAField) {
  auto field = Plan<float>(context_, {size, slabs_}).make_field();
  const auto other = Plan<float>(context_, {size, columns_}).make_field();
  EXPECT_TRUE(says(error_of([&] { field.upload(0, nullptr); }), "the host pointer for array 0 is null"));
  EXPECT_TRUE(says(error_of([&] { field.download(2, nullptr); }), "there is no array 2"));
  EXPECT_TRUE(says(error_of([&] { static_cast<void>(field.distance(other)); }), "different boxes"));
  EXPECT_TRUE(says(error_of([&] { static_cast<void>(Plan<float>(context_, {size}).make_spectrum(field)); }),
                   "same in-place plan"));
}

TEST_F(Misuse, InputsMayOverlapUnlessTheyMayBeOverwritten) {
  Problem problem{.size = size, .field = slabs_, .overwrite_input = true};
  Plan<float> overwriting(context_, problem);
  auto spectrum = overwriting.make_spectrum();
  EXPECT_TRUE(
      refuses([&] { overwriting.forward({at(0), at(2)}, spectrum); }, "field array of part 0 overlaps the"));
  problem.overwrite_input = false;
  EXPECT_EQ(error_of([&] { Plan<float>(context_, problem).forward({at(0), at(2)}, spectrum); }), "no error");
}

// The first part has all of the spectrum, and the second all of the field.
TEST_F(Misuse, InPlaceOnePartsSpectrumMayNotReachIntoAnothersField) {
  const Layout all{{{}, size}, device_};
  const Layout none{{}, device_};
  Plan<Complex> plan(context_,
                     {.size = size, .field = {none, all}, .spectrum = {all, none}, .in_place = true});
  const Modes arrays{modes_at(0), modes_at(382)};
  EXPECT_TRUE(refuses([&] { plan.forward(arrays, arrays); },
                      "field array of part 1 overlaps the spectrum array of part 0"));
}

TEST_F(Misuse, ViewsOfOneGridMayInterleave) {
  for (Layout& view : columns_) view.strides = {24, 4, 1};
  Plan<Complex> plan(context_, {.size = size, .field = slabs_, .spectrum = columns_, .computing_parts = 2});
  const Grid values = random_grid(size, false, 1);
  auto field = plan.make_field();
  field.scatter_from(narrow<Complex>(values).data());
  auto whole = Plan<Complex>(Context({device_}), {size}).make_spectrum();
  EXPECT_TRUE(
      refuses([&] { plan.forward(field, {modes_at(0), modes_at(22)}); }, "array of part 0 overlaps the"));
  plan.forward(field, {whole.data(0), whole.data(0) + 12});
  EXPECT_LT(error_in(whole, reference_forward(values, false)), 1e-6);
}

TEST_F(Misuse, SizesThatWouldOverflow) {
  constexpr Index huge = INT64_MAX;
  const auto plan = [&](const Problem& problem) { return [&, problem] { Plan<float>(context_, problem); }; };
  EXPECT_TRUE(refuses(plan({{huge, huge, huge}}), "the limits are 2^31 - 1 points on an axis"));
  EXPECT_TRUE(refuses(plan({{INT32_MAX, INT32_MAX, 4}}), "2^48 in all"));
  EXPECT_TRUE(refuses(plan({.size = size, .batch = huge}), "1 to 2^20 fields"));
  EXPECT_TRUE(refuses(plan({.size = {1 << 16, 1 << 16, 1 << 16}, .batch = 2}), "at most 2^48 points"));
  EXPECT_TRUE(
      refuses(plan({size, {{{{-huge, 0, 0}, {huge, 6, 4}}, device_}}}), "not within the field's grid"));
  EXPECT_TRUE(
      refuses(plan({.size = size, .field = {{{{}, size}, device_, {24, 4, 1}, huge}}, .batch = 3}), "2^48"));
  EXPECT_TRUE(refuses([&] { Reshape<float>(context_, {size, slabs_, columns_, huge}); }, "1 to 2^20 fields"));
  EXPECT_TRUE(refuses([&] { Halo<float>(context_, {{huge, 1, 1}}); }, "the limits are"));
  EXPECT_TRUE(refuses([&] { PmeSolver<float>(context_, {{huge, 8, 8}}); }, "the limits are"));
  slabs_[1].strides = {24, 1, 1};
  EXPECT_TRUE(refuses([&] { Reshape<float>(context_, {size, columns_, slabs_}); }, "would share memory"));
  EXPECT_TRUE(refuses([&] { PmeSolver<float>(context_, {size, slabs_}); }, "would share memory"));
}

}  // namespace
}  // namespace hyfft::test::misuse_tests
