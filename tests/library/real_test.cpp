// What FFT libraries demand of real transforms, and hyfft does not: alignment, a spare input, Hermitian data.
#include "kernels/compose/compose.hpp"
#include "tests/support/mock_gpu.hpp"
#include "tests/support/step_reference.hpp"
#include "tests/support/steps.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::real_tests {
namespace {

using Complex = std::complex<float>;

// Cosines and sines go through complex transforms, so any real call is along the halved axis.
TEST(UnitRealTransform, NoOddCallOfAGpusLibraryHasLinesOfTwoFields) {
  const MockGpu gpu(0);
  const Part::Scope scope(gpu);
  int taken_by_field = 0;
  int taken_as_complex = 0;
  for (int seed = 0; taken_by_field + taken_as_complex < seeds(150); ++seed) {
    StepShape shape = random_shape(seed);
    if (!shape.halves() || shape.size[shape.halved] % 2 == 0 || shape.influence) continue;
    Index fields = shape.size[batch_axis];
    for (int axis = 0; axis < grid_axes; ++axis) {
      if (shape.axes[axis] || (seed + axis) % 3 == 0) continue;
      shape.kinds[axis] = Kind::none;
      fields *= shape.size[axis];
    }
    if (fields == 1) continue;

    gpu.library_calls.clear();
    const auto kernel = make_step_kernel(gpu, shape, {.least_sliced_points = seed % 2 == 0 ? 100 : 1 << 20});
    SCOPED_TRACE(::testing::Message() << "seed " << seed << ": " << kernel->name());
    std::erase_if(gpu.library_calls, [](const TransformShape& call) { return call.load == call.store; });
    for (const TransformShape& call : gpu.library_calls)
      EXPECT_LE(volume(call.axes) * call.batch.extent * fields, (Block{{}, shape.size}.volume()));
    ++(gpu.library_calls.empty() ? taken_as_complex : taken_by_field);
    expect_right(shape, *kernel);
  }
  EXPECT_GT(std::min(taken_by_field, taken_as_complex), 0);
}

TEST(UnitRealTransform, OneFieldOrEvenRowsStayOneCall) {
  const MockGpu gpu(0);
  const Part::Scope scope(gpu);
  for (const Coordinates& size : {Coordinates{4, 5, 131, 1}, Coordinates{4, 5, 130, 3}}) {
    StepShape shape{
        size, Axes().set(2), Direction::forward, {Element::real32}, {Element::complex32, {}, true}};
    shape.load.list = {{{{}, size}, dense_strides({{}, size}, c_order)}};
    shape.store.list = {{shape.spectrum(), dense_strides(shape.spectrum(), c_order)}};
    EXPECT_EQ(make_step_kernel(gpu, shape, {})->name(), "FFTW");
  }
}

// The second field of the batch starts on an odd real, and so do most chunks.
TEST(RealTransform, ArraysNeedNotBeAlignedLikeComplexOnes) {
  if (ranks() > 2) GTEST_SKIP() << "two ranks are enough";
  for (const Element element : {Element::real32, Element::real64}) {
    for (const int parts : {1, 2}) {
      for (const int shift : {0, 1}) {
        Case problem = open_case({35, 35, 35}, element, parts);
        problem.batch = 2 - shift;
        problem.shift = shift;
        problem.options.chunks = 6;
        run_trial(problem);
      }
    }
  }
}

TEST(RealTransform, OneSpectrumServesTwiceAndKeepsItsBits) {
  const Index3 size{4, 6, 8};
  for (const int parts : {1, 2}) {
    Plan<float> plan(Context(devices(parts)), {.size = size, .computing_parts = parts});
    const Grid modes = random_grid(plan.spectrum_size(), false, 1);
    auto spectrum = plan.make_spectrum();
    spectrum.scatter_from(narrow<Complex>(modes).data());
    for (int call = 0; call < 2; ++call) {
      auto field = plan.make_field();
      plan.backward(plan.make_spectrum(), field);  // leaves other values in the plan's buffers
      plan.backward(spectrum, field);
      EXPECT_LT(error_in(field, reference_backward(modes, size, true)), 1e-6);
      EXPECT_EQ(error_in(spectrum, modes), 0);
    }
  }
}

// At the long lengths, cuFFT on its own does not ignore them.
TEST(RealTransform, IgnoresImaginaryPartsAtZeroAndNyquist) {
  if (ranks() > 2) GTEST_SKIP() << "two ranks are enough";
  for (const Index3& size : {Index3{2, 2, 8192}, {2, 2, 16384}, {64, 64, 64}}) {
    const Grid values = random_grid(size, true, 1);
    Grid modes = reference_forward(values, true);
    for (const Index mode : {Index{0}, size[2] / 2}) modes[{0, 0, mode}] += Precise(0, 100);
    for (const Kernels kernels : {Kernels::cufft, Kernels::own}) {
      Plan<float> plan(Context(MPI_COMM_WORLD, devices(1)), {.size = size, .scaling = Scaling::backward},
                       {.kernels = kernels});
      auto field = plan.make_field();
      auto spectrum = plan.make_spectrum();
      spectrum.scatter_from(narrow<Complex>(modes).data());
      plan.backward(spectrum, field);
      EXPECT_LT(error_in(field, values), 1e-6) << plan.describe();
    }
  }
}

// Multiplied by ik, the Nyquist modes of an even grid are not those of any real field.
TEST(RealTransform, ADerivativeOnAnEvenGridIsNumPys) {
  const Grid values = random_grid({8, 6, 16}, true, 1);
  for (const Kernels kernels : {Kernels::cufft, Kernels::own}) {
    Plan<float> plan(Context(MPI_COMM_WORLD, devices(2)),
                     {.size = values.size, .multipliers = {Multiplier::complex}}, {.kernels = kernels});
    auto field = plan.make_field();
    auto table = plan.make_multiplier<Complex>();
    field.scatter_from(narrow<float>(values).data());
    for (int axis = 0; axis < 3; ++axis) {
      Grid factors(plan.spectrum_size());
      Grid modes = reference_forward(values, true);
      for_each_point({{}, modes.size}, [&](const Index3& at) {
        modes[at] *= factors[at] = {0, static_cast<long double>(plan.frequency(axis, at[axis]))};
      });
      table.scatter_from(narrow<Complex>(factors).data());
      auto slope = plan.make_field();
      plan.convolve(field, table, slope);
      EXPECT_LT(error_in(slope, reference_backward(modes, values.size, true)), 2e-6) << "axis " << axis;
    }
  }
}

TEST(RealTransform, InAndOutOfPlaceEightBytesOffTheAlignment) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  for (const auto& [element, in_place] :
       {std::pair{Element::real64, false}, {Element::real64, true}, {Element::real32, true}}) {
    Case problem = open_case({30, 30, 30}, element, 1);
    problem.in_place = in_place;
    problem.shift = 1;
    run_trial(problem);
  }
}

}  // namespace
}  // namespace hyfft::test::real_tests
