// One thread's share of one radix step of the Cooley-Tukey FFT: it loads points, applies butterflies and
// twiddle factors, and stores the results.
#pragma once

#include "kernels/fft/device/fourier_load_store.hpp"
#include "kernels/fft/device/real_butterfly.hpp"
#include "kernels/fft/device/real_to_real_load_store.hpp"
#include "kernels/fft/device/solve.hpp"

namespace hyfft::fft {

/// `Fixed` has a static `config`, one of its `phase`s and that phase's `digit`. Under NVRTC they are
/// constants, so the compiler removes every branch on them. The host's tests run the same code with
/// variables.
template <class Real, class Fixed>
class TilePhase : Fixed {
  using Value = Complex<Real>;
  using Fixed::config;
  using Fixed::digit;
  using Fixed::phase;

 public:
  HYFFT_INLINE explicit TilePhase(BlockContext<Real> context)
      : arrays_(context), shared_(context.shared), moments_(context.moments), lattice_(context.lattice) {}

  /// Butterflies `item`, `item + threads` and so on. All `Rounds` of them are loaded before any is computed,
  /// to keep the memory busy. `await` returns when the values are ready, in memory or in shared memory.
  template <int Radix, int Rounds, class Await>
  HYFFT_INLINE void transform(unsigned item, Await await) const {
    Value values[Rounds][Radix];
    Value extras[Rounds][Radix];  // the values' mirror images, or their multipliers
    const auto for_each_round = [&](auto work) {
      HYFFT_UNROLL
      for (int round = 0; round < Rounds; ++round) {
        if (const Point point = locate(item + round * config.threads); point.exists) work(point, round);
      }
    };
    if (phase.loads) await();
    if (phase.flow == there_and_back && config.table_reals != 0)
      for_each_round([&](Point point, int round) { fetch_multipliers(point, extras[round]); });
    if (phase.loads)
      for_each_round([&](Point point, int round) { fetch(point, values[round], extras[round]); });
    if (!phase.loads) await();
    for_each_round([&](Point point, int round) { finish(point, values[round], extras[round]); });
  }

  /// Asks for the tile to be brought into the L2 cache.
  HYFFT_INLINE void prefetch(unsigned thread) const {
    constexpr unsigned line = 128;
    const bool is_halved = config.is_real != 0 && config.flow == reversed;
    const unsigned points = is_halved ? config.lengths[0] / 2 + 1 : config.lengths[0];
    const unsigned row = points * (config.is_real != 0 && !is_halved ? sizeof(Real) : sizeof(Value));
    const unsigned lines = (row + line - 1) / line;
    const unsigned count = lines * config.lengths[1] * config.lengths[2];
    HYFFT_UNROLL
    for (unsigned first = 0; first < count; first += config.threads) {
      const unsigned item = first + thread;
      const Indices indices{0, item / lines % config.lengths[1], item / lines / config.lengths[1]};
      if (item < count && is_in_batch(indices))
        prefetch_line(arrays_.from.template address<char>({indices}) + item % lines * line);
    }
  }

 private:
  [[nodiscard]] HYFFT_INLINE FourierLoadStore<Real, Fixed> modes() const {
    return FourierLoadStore<Real, Fixed>(arrays_);
  }
  [[nodiscard]] HYFFT_INLINE RealToRealLoadStore<Real, Fixed> real_to_real() const {
    return RealToRealLoadStore<Real, Fixed>(arrays_);
  }

  [[nodiscard]] HYFFT_INLINE Point locate(unsigned item) const {
    Point point;
    point.exists = item < static_cast<unsigned>(phase.butterflies);
    HYFFT_UNROLL
    for (int i = 0; i < max_digits; ++i) {
      const int number = config.steps[phase.step].order[i];
      if (number == config.steps[phase.step].digit) continue;
      const Digit other = config.digits[number];
      const int value = static_cast<int>(item % other.extent);
      item /= other.extent;
      point.position.add(other.span, value * other.position);
      point.frequency.add(other.span, value * other.frequency);
      point.slot += value * other.shared;
      if (number == config.steps[0].digit)
        point.lacks_mirror = value != 0 && 2 * value != config.steps[0].radix;
    }
    point.exists = point.exists && is_in_batch(point.position);
    return point;
  }

  [[nodiscard]] HYFFT_INLINE bool is_in_batch(Indices indices) const {
    if (config.column_span == none) return true;
    const int batch_columns = config.lengths[config.column_span == 0 ? 0 : max_spans - 1];
    return static_cast<int>(indices[config.column_span]) <
           arrays_.arguments.batch_columns - static_cast<int>(arrays_.loops.first) * batch_columns;
  }

  template <int Radix>
  HYFFT_INLINE void fetch(Point point, Value (&values)[Radix], Value (&extras)[Radix]) const {
    HYFFT_UNROLL
    for (int i = 0; i < (phase.flow == reversed ? digit.extent : Radix); ++i) {
      if (config.r2r_kind == none) {
        modes().fetch(point, i, values[i], extras[i]);
      } else {
        values[i] = real_to_real().fetch(point, i);
      }
    }
  }

  template <int Radix>
  HYFFT_INLINE void fetch_multipliers(Point point, Value (&factors)[Radix]) const {
    HYFFT_UNROLL
    for (int i = 0; i < Radix; ++i) factors[i] = modes().fetch_multiplier(point, i);
  }

  template <int Radix>
  HYFFT_INLINE void finish(Point point, Value (&values)[Radix], const Value (&extras)[Radix]) const {
    HYFFT_UNROLL
    for (int i = 0; i < (phase.flow == reversed ? digit.extent : Radix); ++i) {
      if (!phase.loads) {
        values[i] = shared_[point.slot + i * digit.shared];
      } else {
        values[i] = config.r2r_kind == none ? modes().take(point, i, values[i], extras[i])
                                            : real_to_real().take(point, i, values[i]);
      }
    }
    if (phase.flow == reversed && digit.position > 1) apply_twiddles(point, values);
    if (config.is_real != 0 && phase.step == 0) {
      if (phase.flow == reversed) {
        butterfly_from_half(values);
      } else {
        butterfly_to_half(values);
      }
    } else if constexpr (Radix <= max_radix) {
      butterfly(values);
      if (phase.flow == there_and_back) multiply_and_return(point, values, extras);
    }
    if (phase.flow == onward && digit.position > 1) apply_twiddles(point, values);

    HYFFT_UNROLL
    for (int i = 0; i < (phase.flow == onward ? digit.extent : Radix); ++i) {
      if (phase.stores) {
        if (config.r2r_kind == none) {
          modes().store(point, i, values[i]);
        } else {
          real_to_real().store(point, i, values[i]);
        }
      } else {
        shared_[point.slot + i * digit.shared] = values[i];
      }
    }
  }

  /// Multiplies by the twiddle factors between this radix step and the next.
  template <int Radix>
  HYFFT_INLINE void apply_twiddles(Point point, Value (&values)[Radix]) const {
    const Value* first =
        arrays_.twiddles() + config.steps[phase.step].twiddles + point.position[digit.span] % digit.position;
    // On the way back, loading them again is cheaper than the registers that would have kept them.
    if (config.flow == there_and_back && phase.flow == reversed) first = hidden_from_optimiser(first);
    HYFFT_UNROLL
    for (int k = 1; k < digit.extent; ++k)
      values[k] = values[k] * load_constant(first + (k - 1) * digit.position);
  }

  template <int Radix>
  HYFFT_INLINE void multiply_and_return(Point point, Value (&values)[Radix],
                                        const Value (&factors)[Radix]) const {
    if (config.solve.is_on != 0) {
      solve(arrays_, point, values, factors, *lattice_, moments_);
    } else {
      HYFFT_UNROLL
      for (int i = 0; i < Radix; ++i) {
        const Value factor = arrays_.scaled(factors[i]);
        values[i] = conjugate(config.table_reals == 1 ? values[i] * factor.re : values[i] * factor);
      }
    }
    butterfly(values);
  }

  Arrays<Real, Fixed> arrays_;
  Value* shared_;
  pme::Moments& moments_;
  const pme::Lattice<Real>* lattice_;
};

}  // namespace hyfft::fft
