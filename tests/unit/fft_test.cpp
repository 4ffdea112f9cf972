// hyfft's own FFT kernels, run on the host one thread after another: the very code that NVRTC compiles.
#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "kernels/fft/passes.hpp"
#include "kernels/fft/tile.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test {
namespace {

constexpr Index hopper_shared_bytes = 228 * 1024;
constexpr Index least_shared_bytes = 100 * 1024;  // of any GPU from Ampere on

template <class Real, int Radix = 2>
void run_step(const fft::Tile<Real>& tile, int radix, int step, int elements) {
  if constexpr (Radix <= fft::max_radix) {
    if (radix != Radix) {
      run_step<Real, Radix + 1>(tile, radix, step, elements);
      return;
    }
    // Some more, as the last warp has.
    for (int item = 0; item < elements / Radix + 3; ++item) tile.template transform<Radix, 1>(step, item);
  }
}

template <class Real>
void run_pass(const fft::Pass& pass, const Real* from, Real* to, bool is_aligned) {
  const fft::Recipe& recipe = pass.recipe;
  std::vector<fft::Complex<Real>> twiddles;
  twiddles.reserve(pass.twiddles.size());
  for (const auto root : pass.twiddles)
    twiddles.push_back({static_cast<Real>(root.real()), static_cast<Real>(root.imag())});
  fft::Arguments arguments = pass.arguments;
  arguments.from = from;
  arguments.to = to;
  arguments.twiddles = twiddles.data();
  arguments.is_aligned = is_aligned ? 1 : 0;

  const int rows = recipe.lengths[1] * recipe.lengths[2];
  for (Index block = pass.blocks() - 1; block >= 0; --block) {
    std::vector<fft::Complex<Real>> shared(recipe.shared_elements, {NAN, NAN});
    const fft::Tile<Real> tile(recipe, arguments, static_cast<unsigned>(block), shared.data());
    const auto untangle = [&] {
      for (int item = 0; item < recipe.lengths[0] / 2 * rows + 3; ++item) tile.template untangle<1>(item);
      for (int row = 0; row < rows; ++row) tile.untangle_ends(row);
    };
    if (recipe.kind == fft::complex_to_real) untangle();
    for (int step = 0; step < recipe.step_count; ++step) {
      run_step(tile, recipe.digits[recipe.steps[step].digit].extent, step, recipe.lengths[0] * rows);
    }
    if (recipe.kind == fft::real_to_complex) untangle();
  }
}

struct Variant {
  bool is_real = false;
  bool is_backward = false;
  bool in_place = false;
  bool is_aligned = true;
  Index shared_bytes = hopper_shared_bytes;
};

/// An array with padded rows, NaN wherever the grid is not.
template <class Real>
struct Side {
  Index3 size;
  Index reals;  // to an element
  Index3 strides;
  Real* data = nullptr;

  Side(const Index3& extents, bool is_real, Index complex_row)
      : size(extents),
        reals(is_real ? 1 : 2),
        strides{extents[1] * complex_row * 2 / reals, complex_row * 2 / reals, 1} {}

  [[nodiscard]] Real* at(const Index3& point) const {
    return data + Layout{{{}, size}, {}, strides}.offset(point) * reals;
  }
  [[nodiscard]] Element element() const {
    const Element complex = sizeof(Real) == 4 ? Element::complex32 : Element::complex64;
    return reals == 1 ? real_of(complex) : complex;
  }
};

/// Returns the number of passes.
template <class Real>
Index expect_right(const Index3& size, Variant variant) {
  const Index3 modes{size[0], size[1], variant.is_real ? size[2] / 2 + 1 : size[2]};
  const Index row = modes[2] + size[0] % 2;
  Side<Real> from(size, variant.is_real, row);
  Side<Real> to(modes, false, row);
  if (variant.is_backward) std::swap(from, to);
  TransformShape shape{from.element(), to.element(),
                       variant.is_backward ? Direction::backward : Direction::forward};
  shape.in_place = variant.in_place;
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] > 1) shape.axes.push_back({size[axis], from.strides[axis], to.strides[axis]});
  }
  const std::vector<fft::Pass> passes = fft::plan_passes(shape, variant.shared_bytes);

  std::vector<Real> first(2 * size[0] * size[1] * row + 2, NAN);
  std::vector<Real> second = first;
  const auto shift = [&](const Side<Real>& side) { return side.reals == 1 && !variant.is_aligned ? 1 : 0; };
  from.data = first.data() + shift(from);
  to.data = variant.in_place ? from.data : second.data() + shift(to);
  const Grid input = random_grid(from.size, from.reals == 1, static_cast<unsigned>(size[2]));
  for_each_point({{}, from.size}, [&](const Index3& point) {
    from.at(point)[from.reals - 1] = static_cast<Real>(input[point].imag());
    from.at(point)[0] = static_cast<Real>(input[point].real());
  });

  Real* work = to.reals == 1 ? from.data : to.data;
  for (const fft::Pass& pass : passes) {
    run_pass<Real>(pass, &pass == &passes.front() ? from.data : work,
                   &pass == &passes.back() ? to.data : work, variant.is_aligned);
  }

  const Grid expected = variant.is_backward ? reference_backward(input, size, variant.is_real)
                                            : reference_forward(input, variant.is_real);
  long double errors = 0;
  long double squares = 0;
  for_each_point({{}, to.size}, [&](const Index3& point) {
    errors += std::norm(Precise(to.at(point)[0], to.reals == 2 ? to.at(point)[1] : 0) - expected[point]);
    squares += std::norm(expected[point]);
    std::fill_n(to.at(point), to.reals, NAN);
  });
  EXPECT_LE(std::sqrt(errors / squares), sizeof(Real) == 4 ? 3e-7 : 6e-16)
      << size[0] << 'x' << size[1] << 'x' << size[2] << " real " << variant.is_real << " backward "
      << variant.is_backward << " in place " << variant.in_place;
  EXPECT_TRUE(std::ranges::all_of(second, [](Real value) { return std::isnan(value); }))
      << "written outside the grid";
  return std::ssize(passes);
}

TEST(UnitFft, EveryButterflyAndSomeLongRows) {
  for (Index length = 2; length <= 4096; length += length < 130 ? 1 : 661) {
    if (!fft::is_smooth(length)) continue;
    expect_right<float>({1, 1, length}, {});
    expect_right<double>({1, 1, length}, {.is_backward = true});
  }
  for (const Index length : {1001, 2187, 4096}) expect_right<float>({1, 1, length}, {});
  expect_right<double>({1, 1, 4004}, {.is_real = true});
}

TEST(UnitFft, RandomGrids) {
  std::mt19937 random(1);
  for (int seed = 0; seed < seeds(160) && !HasFailure(); ++seed) {
    Variant variant{random() % 2 == 0, random() % 2 == 0, random() % 4 == 0};
    variant.is_aligned = variant.in_place || random() % 3 != 0;
    variant.shared_bytes = seed % 3 == 0 ? least_shared_bytes : hopper_shared_bytes;
    Index3 size{};
    for (Index& side : size) {
      do side = 1 + static_cast<Index>(random() % 36);
      while (!fft::is_smooth(side));
    }
    size[2] = 2 * std::max<Index>(size[2], 2) / (variant.is_real ? 1 : 2);
    seed % 2 == 0 ? expect_right<float>(size, variant) : expect_right<double>(size, variant);
  }
}

TEST(UnitFft, AGridTooLargeForWholePlanesTakesTwoPassesByCuttingItsMiddleAxis) {
  for (const bool is_backward : {false, true}) {
    EXPECT_EQ(expect_right<double>({6, 120, 96}, {.is_backward = is_backward}), 2);
    EXPECT_EQ(expect_right<double>({6, 120, 192}, {.is_real = true, .is_backward = is_backward}), 2);
  }
}

TEST(UnitFft, LeavesOtherLengthsAndStridesToTheLibrary) {
  const auto passes = [](const TransformShape& shape) {
    return fft::plan_passes(shape, hopper_shared_bytes).size();
  };
  EXPECT_EQ(passes({.axes = {{16, 1, 1}}}), 1);
  EXPECT_EQ(passes({.axes = {{17, 1, 1}}}), 0);
  EXPECT_EQ(passes({.axes = {{8192, 1, 1}}}), 0);
  EXPECT_EQ(passes({.axes = {{16, 8, 8}}, .batch = {8, 1, 1}}), 1);
  EXPECT_EQ(passes({.axes = {{16, 8, 1}}, .batch = {8, 1, 16}}), 0);
  EXPECT_EQ(passes({.load = Element::real32, .axes = {{15, 1, 1}}}), 0);
  EXPECT_EQ(passes({.axes = {{16, Index{1} << 30, Index{1} << 30}}, .batch = {8, 1, 1}}), 0);
}

}  // namespace
}  // namespace hyfft::test
