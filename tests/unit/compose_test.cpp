// How many copies, and how much scratch, a step costs where a library does its transform.
#include "kernels/compose/compose.hpp"

#include "kernels/host/host_part.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::compose_units {
namespace {

constexpr Block field{{}, {8, 8, 6, 1}};
constexpr Block half_spectrum{{}, {8, 8, 4, 1}};
constexpr Axes all_axes{0b111};

Pieces whole(Element element, const Block& box, bool is_workspace) {
  return {element, {{box, dense_strides(box, c_order)}}, is_workspace};
}

Pieces halves(Element element, const Block& box) {
  Pieces pieces = whole(element, box, false);
  pieces.list.push_back(pieces.list[0]);
  pieces.list[0].box.upper[1] = pieces.list[1].box.lower[1] = box.upper[1] / 2;
  return pieces;
}

/// The kernels' names, and their scratch in tiles of complex numbers.
using ComposedCost = std::pair<std::string, Index>;

ComposedCost cost_of(const StepShape& shape) {
  const Parts parts = open_host_parts(1);
  const Part::Scope scope(*parts[0]);
  const std::unique_ptr<Kernel> kernel = make_step_kernel(*parts[0], shape, {});
  return {kernel->name(),
          divide_up(kernel->scratch_bytes(), shape.spectrum().volume() * size_of(Element::complex32))};
}

ComposedCost cost_of(const Pieces& load, const Pieces& store, double scale = 1) {
  const Direction direction = is_real(store.element) ? Direction::backward : Direction::forward;
  return cost_of({field.upper, all_axes, direction, load, store, scale});
}

TEST(UnitCompose, WorksInTheStepsOwnMemoryBeforeScratch) {
  const Pieces kept = whole(Element::complex32, field, false);
  const Pieces spare = whole(Element::complex32, field, true);
  const Pieces split = halves(Element::complex32, field);
  EXPECT_EQ(cost_of(kept, spare), ComposedCost("FFTW", 0));
  EXPECT_EQ(cost_of(kept, spare, 0.5), ComposedCost("FFTW + copy", 0));
  EXPECT_EQ(cost_of(split, spare, 0.5), ComposedCost("copy + FFTW", 0));
  EXPECT_EQ(cost_of(spare, split, 0.5), ComposedCost("FFTW + copy", 0));
  EXPECT_EQ(cost_of(kept, split, 0.5), ComposedCost("FFTW + copy", 1));
  EXPECT_EQ(cost_of(split, split, 0.5), ComposedCost("copy + FFTW + copy", 1));
}

TEST(UnitCompose, RealRowsAreGatheredIntoThoseOfTheirSpectrum) {
  EXPECT_EQ(cost_of(halves(Element::real32, field), whole(Element::complex32, half_spectrum, true)),
            ComposedCost("copy + FFTW", 0));
}

TEST(UnitCompose, KeepingASpectrumCostsScratchButNoCopy) {
  const Pieces reals = whole(Element::real32, field, true);
  EXPECT_EQ(cost_of(whole(Element::complex32, half_spectrum, true), reals), ComposedCost("FFTW", 0));
  EXPECT_EQ(cost_of(whole(Element::complex32, half_spectrum, false), reals), ComposedCost("FFTW + FFTW", 1));
}

TEST(UnitCompose, LargeCosineTransformsTakeAFractionOfTheirTileAsScratch) {
  const Parts parts = open_host_parts(1);
  const Part::Scope scope(*parts[0]);
  const Block box{{}, {512, 256, 256, 1}};
  StepShape shape{box.upper, all_axes, Direction::forward, whole(Element::real32, box, false),
                  whole(Element::real32, box, true)};
  shape.kinds = {Kind::dct2, Kind::dst3, Kind::dct4};
  EXPECT_EQ(make_step_kernel(*parts[0], shape, {})->scratch_bytes(),
            box.volume() * size_of(Element::real32) / 8);
}

TEST(UnitCompose, AConvolutionMultipliesInItsOutputsIfTheyAreComplex) {
  for (const Element element : {Element::complex32, Element::real32}) {
    StepShape shape{.size = field.upper,
                    .axes = all_axes,
                    .load = whole(element, field, false),
                    .store = whole(element, field, true),
                    .scale = 0.5,
                    .multipliers = {Element::real32, Element::complex32, Element::real32}};
    shape.store.list.resize(3, shape.store.list[0]);
    EXPECT_EQ(cost_of(shape), ComposedCost("FFTW + multiply + FFTW + multiply + FFTW + multiply + FFTW",
                                           is_real(element) ? 2 : 0));
  }
}

}  // namespace
}  // namespace hyfft::test::compose_units
