#include "tests/support/interpreter.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "kernels/fft/relay.hpp"
#include "kernels/fft/tile.hpp"

namespace hyfft::test {
namespace {

struct Variables {
  static inline fft::Recipe recipe;
  static inline fft::Phase phase;
  static inline fft::Digit digit;
};

template <class Real, int Radix = 2>
void run_phase(const fft::Tile<Real, Variables>& tile, int radix) {
  if constexpr (fft::is_smooth(Radix)) {
    // Some more, as the last warp has.
    for (int item = Variables::phase.butterflies + 2; item >= 0 && radix == Radix; --item)
      tile.template transform<Radix, 1>(item, [] {});
  }
  if constexpr (Radix < 2 * fft::max_radix) run_phase<Real, Radix + 1>(tile, radix);
}

template <class Real>
void run_launch(const fft::Launch& launch, const fft::AllParameters& parameters) {
  const bool is_relay = launch.recipes.size() > 1;
  if (is_relay) std::memset(parameters.relay.counts, 0, launch.count_bytes);
  for (unsigned block = 0; block < launch.blocks; ++block) {
    const fft::Leg leg =
        is_relay ? leg_of(parameters.relay, block) : fft::Leg{true, 0, launch.blocks - 1 - block};
    if (!leg.exists) continue;
    ASSERT_TRUE(leg.awaited == nullptr || *leg.awaited == leg.goal);
    const fft::Recipe& recipe = Variables::recipe = launch.recipes[leg.pass];
    std::vector<fft::Complex<Real>> shared(launch.shared_bytes / (2 * sizeof(Real)), {NAN, NAN});
    const fft::Tile<Real, Variables> tile(
        {parameters.passes[leg.pass], parameters.cells, shared.data(), leg.tile, leg.shifts});
    for (int number = 0; number < count_phases(recipe); ++number) {
      Variables::phase = phase_of(recipe, number);
      const fft::Step& step = recipe.steps[Variables::phase.step];
      Variables::digit = recipe.digits[step.digit];
      run_phase(tile, step.radix);
    }
    if (is_relay) ++*leg.count;
  }
}

}  // namespace

void interpret(const fft::Launches& launches, const Operands& operands) {
  fft::AllParameters parameters;
  for (std::size_t i = 0; i < launches.list().size(); ++i) {
    const fft::Launch& launch = launches.list()[i];
    launches.bind(i, operands, launches.constants().data(), parameters);
    launch.recipes[0].real_bytes == 4 ? run_launch<float>(launch, parameters)
                                      : run_launch<double>(launch, parameters);
  }
}

}  // namespace hyfft::test
