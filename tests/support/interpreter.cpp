#include "tests/support/interpreter.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <numeric>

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

/// The blocks that have used a slot of the ring, by the count that they raise.
struct Users {
  const unsigned* current = nullptr;
  const unsigned* previous = nullptr;
};

// Here blocks run one after another. On a GPU only their waits order them, so each must wait for all of the
// slot's previous users, and for no block that comes later.
void expect_safe(const fft::Relay& relay, const fft::Duty& duty, std::vector<Users>& slots) {
  const long long plane = duty.tile / relay.tiles[duty.pass];
  Users& users = slots.at(plane + (duty.shifts.from + duty.shifts.to) / relay.slot_bytes);
  if (users.current != duty.count) users = {duty.count, users.current};
  ASSERT_EQ(duty.awaited, users.previous);
  if (duty.awaited == nullptr) return;
  EXPECT_EQ(*duty.awaited, duty.goal);
  EXPECT_EQ(duty.goal, relay.tiles[1 - duty.pass]);
}

template <class Real>
void run_launch(const fft::Launch& launch, const fft::AllParameters& parameters) {
  const bool is_relay = launch.recipes.size() > 1;
  if (is_relay) std::memset(parameters.relay.counts, 0, launch.count_bytes);
  std::vector<Users> users(parameters.relay.slots.value);
  for (unsigned block = 0; block < launch.blocks; ++block) {
    const fft::Duty duty = is_relay ? duty_of(parameters.relay, (*tickets_of(parameters.relay))++)
                                    : fft::Duty{0, launch.blocks - 1 - block};
    if (duty.pass == fft::none) continue;
    if (is_relay) expect_safe(parameters.relay, duty, users);
    const fft::Recipe& recipe = Variables::recipe = launch.recipes[duty.pass];
    std::vector<fft::Complex<Real>> shared(launch.shared_bytes / (2 * sizeof(Real)), {NAN, NAN});
    pme::Moments moments{};
    const fft::Tile<Real, Variables> tile(
        {parameters.passes[duty.pass], parameters.cells, shared.data(), duty.tile, duty.shifts, moments,
         static_cast<const pme::Lattice<Real>*>(parameters.passes[0].solve.lattice)});
    for (int number = 0; number < count_phases(recipe); ++number) {
      Variables::phase = phase_of(recipe, number);
      const fft::Step& step = recipe.steps[Variables::phase.step];
      Variables::digit = recipe.digits[step.digit];
      run_phase(tile, step.radix);
    }
    if (is_relay) ++*duty.count;
    if (recipe.solve.sums != 0) parameters.passes[0].solve.of_blocks[duty.tile] = moments;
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
  if (const std::optional tally = launches.tally(operands)) {
    tally->frame->sum_up(std::accumulate(tally->of_blocks, tally->of_blocks + tally->blocks, pme::Moments{}),
                         operands.sums.as<double>());
  }
}

}  // namespace hyfft::test
