#include "tests/support/interpreter.hpp"

#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "kernels/fft/device/fused_passes.hpp"
#include "kernels/fft/device/tile.hpp"

namespace hyfft::test {
namespace {

struct Variables {
  static inline fft::KernelConfig config;
  static inline fft::Phase phase;
  static inline fft::Digit digit;
};

template <class Real, int Radix = 2>
void run_phase(const fft::TilePhase<Real, Variables>& tile, int radix) {
  if constexpr (fft::is_smooth(Radix)) {
    // Some more, as the last warp has.
    for (int item = Variables::phase.butterflies + 2; item >= 0 && radix == Radix; --item) {
      if (observe_butterfly != nullptr) observe_butterfly(item);
      tile.template transform<Radix, 1>(item, [] {});
    }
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
void require_safe(const fft::FusedPasses& fused, const fft::BlockWork& block_work,
                  std::vector<Users>& slots) {
  const long long plane = block_work.tile / fused.tiles[block_work.pass];
  Users& users = slots.at(plane + (block_work.shifts.from + block_work.shifts.to) / fused.slot_bytes);
  if (users.current != block_work.count) users = {block_work.count, users.current};
  if (block_work.awaited != users.previous) throw std::logic_error("a block waits for the wrong count");
  if (block_work.awaited == nullptr) return;
  if (*block_work.awaited != block_work.goal) throw std::logic_error("a block waits for a later one");
  if (block_work.goal != fused.tiles[1 - block_work.pass])
    throw std::logic_error("a block waits for too few");
}

template <class Real>
void run_launch(const fft::Launch& launch, const fft::AllParameters& parameters) {
  const bool is_fused = launch.configs.size() > 1;
  std::vector<Users> users(parameters.fused.slots.value);
  for (unsigned block = 0; block < launch.blocks; ++block) {
    const fft::BlockWork block_work =
        is_fused ? block_work_of(parameters.fused, (*block_counter_of(parameters.fused))++)
                 : fft::BlockWork{0, launch.blocks - 1 - block};
    if (block_work.pass == fft::none) continue;
    if (is_fused) require_safe(parameters.fused, block_work, users);
    const fft::KernelConfig& config = Variables::config = launch.configs[block_work.pass];
    std::vector<fft::Complex<Real>> shared(launch.shared_bytes / (2 * sizeof(Real)), {NAN, NAN});
    pme::Moments moments{};
    const fft::TilePhase<Real, Variables> tile(
        {parameters.passes[block_work.pass], parameters.subarrays, shared.data(), block_work.tile,
         block_work.shifts, moments,
         static_cast<const pme::Lattice<Real>*>(parameters.passes[0].solve.lattice)});
    for (int number = 0; number < count_phases(config); ++number) {
      Variables::phase = phase_of(config, number);
      const fft::RadixStep& step = config.steps[Variables::phase.step];
      Variables::digit = config.digits[step.digit];
      run_phase(tile, step.radix);
    }
    if (is_fused) ++*block_work.count;
    if (config.solve.sums != 0) parameters.passes[0].solve.of_blocks[block_work.tile] = moments;
  }
}

}  // namespace

void interpret(const fft::Launch& launch, const fft::AllParameters& parameters) {
  if (launch.configs[0].real_bytes == 4) {
    run_launch<float>(launch, parameters);
  } else {
    run_launch<double>(launch, parameters);
  }
}

void interpret(const fft::Launches& launches, const Operands& operands) {
  fft::AllParameters parameters;
  for (std::size_t i = 0; i < launches.list().size(); ++i) {
    const fft::Launch& launch = launches.list()[i];
    launches.bind(i, operands, launches.constants().data(), parameters);
    if (launch.count_bytes > 0) std::memset(parameters.fused.counts, 0, launch.count_bytes);
    interpret(launch, parameters);
  }
  if (const std::optional partial_sums = launches.partial_sums(operands)) {
    partial_sums->frame->sum_up(
        std::accumulate(partial_sums->of_blocks, partial_sums->of_blocks + partial_sums->blocks,
                        pme::Moments{}),
        operands.sums.as<double>());
  }
}

}  // namespace hyfft::test
