// One thread's share of a phase of a pass.
#pragma once

#include "kernels/fft/real_butterfly.hpp"
#include "kernels/fft/window.hpp"

namespace hyfft::fft {

/// What a block works on.
template <class Real>
struct Job {
  const Arguments& arguments;
  const Cell* cells;
  Complex<Real>* shared;
  unsigned tile;
  Shifts shifts;
};

/// `Fixed` has a static `recipe`, one of its `phase`s and that phase's `digit`. Under NVRTC they are
/// constants, and all that depends on them folds away. The host's tests run the same code with variables.
template <class Real, class Fixed>
class Tile : Fixed {
  using Value = Complex<Real>;
  using Fixed::digit;
  using Fixed::phase;
  using Fixed::recipe;

 public:
  HYFFT_INLINE explicit Tile(Job<Real> job)
      : arguments_(job.arguments),
        shared_(job.shared),
        loops_(loops_of(job.tile)),
        from_(arguments_, job.cells, loops_, job.shifts.from),
        to_(arguments_, job.cells, loops_, job.shifts.to),
        table_(arguments_, job.cells, loops_, 0) {}

  /// Butterflies `item`, `item + threads` and so on. All `Rounds` of them are loaded before any is computed,
  /// to keep the memory busy. `await` returns when the values are ready, in memory or in shared memory.
  template <int Radix, int Rounds, class Await>
  HYFFT_INLINE void transform(unsigned item, Await await) const {
    Value values[Rounds][Radix];
    Value extras[Rounds][Radix];  // the values' mirror images, or their multipliers
    const auto for_each_round = [&](auto work) {
      HYFFT_UNROLL
      for (int round = 0; round < Rounds; ++round) {
        if (const Point point = locate(item + round * recipe.threads); point.exists) work(point, round);
      }
    };
    if (phase.loads) await();
    if (phase.flow == there_and_back)
      for_each_round([&](Point point, int round) { fetch_multipliers(point, extras[round]); });
    if (phase.loads)
      for_each_round([&](Point point, int round) { fetch(point, values[round], extras[round]); });
    if (!phase.loads) await();
    for_each_round([&](Point point, int round) { finish(point, values[round], extras[round]); });
  }

  /// Asks for the tile to be brought into the L2 cache.
  HYFFT_INLINE void prefetch(unsigned thread) const {
    constexpr unsigned line = 128;
    const bool is_halved = recipe.is_real != 0 && recipe.flow == reversed;
    const unsigned points = is_halved ? recipe.lengths[0] / 2 + 1 : recipe.lengths[0];
    const unsigned row = points * (recipe.is_real != 0 && !is_halved ? sizeof(Real) : sizeof(Value));
    const unsigned lines = (row + line - 1) / line;
    const unsigned count = lines * recipe.lengths[1] * recipe.lengths[2];
    HYFFT_UNROLL
    for (unsigned first = 0; first < count; first += recipe.threads) {
      const unsigned item = first + thread;
      const Indices indices{0, item / lines % recipe.lengths[1], item / lines / recipe.lengths[1]};
      if (item < count && is_in_batch(indices))
        prefetch_line(from_.template address<char>({indices}) + item % lines * line);
    }
  }

 private:
  /// The first point of a butterfly.
  struct Point {
    Indices position;
    Indices frequency;
    int slot = 0;
    bool exists = false;
    /// In a real pass: no butterfly of the tile has the mirror images of this one's frequencies.
    bool lacks_mirror = false;
  };

  [[nodiscard]] HYFFT_INLINE Indices loops_of(unsigned tile) const {
    const auto [rest, first] = arguments_.loops[0].divide(tile);
    const auto [third, second] = arguments_.loops[1].divide(rest);
    return {first, second, third};
  }

  [[nodiscard]] HYFFT_INLINE Point locate(unsigned item) const {
    Point point;
    point.exists = item < static_cast<unsigned>(phase.butterflies);
    HYFFT_UNROLL
    for (int i = 0; i < max_digits; ++i) {
      const int number = recipe.steps[phase.step].order[i];
      if (number == recipe.steps[phase.step].digit) continue;
      const Digit other = recipe.digits[number];
      const int value = static_cast<int>(item % other.extent);
      item /= other.extent;
      point.position.add(other.span, value * other.position);
      point.frequency.add(other.span, value * other.frequency);
      point.slot += value * other.shared;
      if (number == recipe.steps[0].digit)
        point.lacks_mirror = value != 0 && 2 * value != recipe.steps[0].radix;
    }
    point.exists = point.exists && is_in_batch(point.position);
    return point;
  }

  [[nodiscard]] HYFFT_INLINE bool is_in_batch(Indices indices) const {
    if (recipe.lane_span == none) return true;
    const int lanes = recipe.lengths[recipe.lane_span == 0 ? 0 : max_spans - 1];
    return static_cast<int>(indices[recipe.lane_span]) <
           arguments_.lanes - static_cast<int>(loops_.first) * lanes;
  }

  template <int Radix>
  HYFFT_INLINE void fetch(Point point, Value (&values)[Radix], Value (&extras)[Radix]) const {
    HYFFT_UNROLL
    for (int i = 0; i < (phase.flow == reversed ? digit.extent : Radix); ++i) {
      if (recipe.is_real == 0) {
        values[i] =
            from_.template load<Value>(phase.flow == reversed ? frequency(point, i) : position(point, i));
      } else if (phase.flow == onward) {
        values[i] = {from_.template load<Real>(position(point, i)), 0};
      } else {
        values[i] = is_kept(point, i) ? from_.template load<Value>(frequency(point, i)) : Value{};
        extras[i] = is_mirror_kept(point, i) ? from_.template load<Value>(mirror(point, i)) : Value{};
      }
    }
  }

  template <int Radix>
  HYFFT_INLINE void fetch_multipliers(Point point, Value (&factors)[Radix]) const {
    HYFFT_UNROLL
    for (int i = 0; i < Radix; ++i) {
      factors[i] = recipe.table_reals == 1 ? Value{table_.template load<Real>(frequency(point, i)), 0}
                                           : table_.template load<Value>(frequency(point, i));
    }
  }

  template <int Radix>
  HYFFT_INLINE void finish(Point point, Value (&values)[Radix], const Value (&extras)[Radix]) const {
    HYFFT_UNROLL
    for (int i = 0; i < (phase.flow == reversed ? digit.extent : Radix); ++i) {
      if (!phase.loads) values[i] = shared_[point.slot + i * digit.shared];
      if (phase.loads && recipe.is_backward != 0) values[i] = take_backward(point, i, values[i], extras[i]);
    }
    if (phase.flow == reversed && digit.position > 1) apply_twiddles(point, values);
    if (recipe.is_real != 0 && phase.step == 0) {
      phase.flow == reversed ? butterfly_from_half(values) : butterfly_to_half(values);
    } else if constexpr (Radix <= max_radix) {
      butterfly(values);
      if (phase.flow == there_and_back) multiply_and_return(values, extras);
    }
    if (phase.flow == onward && digit.position > 1) apply_twiddles(point, values);

    HYFFT_UNROLL
    for (int i = 0; i < (phase.flow == onward ? digit.extent : Radix); ++i) {
      if (phase.stores) {
        store(point, i, values[i]);
      } else {
        shared_[point.slot + i * digit.shared] = values[i];
      }
    }
  }

  /// Between this step and the next.
  template <int Radix>
  HYFFT_INLINE void apply_twiddles(Point point, Value (&values)[Radix]) const {
    const Value* first =
        twiddles() + recipe.steps[phase.step].twiddles + point.position[digit.span] % digit.position;
    // On the way back, loading them again is cheaper than the registers that would have kept them.
    if (recipe.flow == there_and_back && phase.flow == reversed) first = forgotten(first);
    HYFFT_UNROLL
    for (int k = 1; k < digit.extent; ++k)
      values[k] = values[k] * load_constant(first + (k - 1) * digit.position);
  }

  template <int Radix>
  HYFFT_INLINE void multiply_and_return(Value (&values)[Radix], const Value (&factors)[Radix]) const {
    HYFFT_UNROLL
    for (int i = 0; i < Radix; ++i) {
      const Value factor = scaled(factors[i]);
      values[i] = conjugate(recipe.table_reals == 1 ? values[i] * factor.re : values[i] * factor);
    }
    butterfly(values);
  }

  /// From what a backward pass has loaded to what its first butterflies take.
  [[nodiscard]] HYFFT_INLINE Value take_backward(Point point, int i, Value value, const Value& image) const {
    value = conjugate(value);
    if (phase.flow == reversed) value = with_split_twiddle(value, frequency(point, i));
    if (recipe.is_real == 0 || !is_mirror_kept(point, i)) return value;
    // Where memory has both, their mean drops what no real field has.
    const Value mirrored = conjugate(with_split_twiddle(conjugate(image), mirror(point, i)));
    return is_kept(point, i) ? (value + mirrored) * Real{0.5} : mirrored;
  }

  HYFFT_INLINE void store(Point point, int i, Value value) const {
    if (recipe.flow == there_and_back) {
      to_.store(position(point, i), conjugate(value));
    } else if (recipe.flow == reversed && recipe.is_real != 0) {
      to_.store(position(point, i), scaled(value).re);
    } else if (recipe.flow == reversed) {
      to_.store(position(point, i), conjugate(scaled(value)));
    } else if (recipe.is_real == 0) {
      store_mode(frequency(point, i), value);
    } else {
      if (is_kept(point, i)) store_mode(frequency(point, i), value);
      if (is_mirror_kept(point, i) && point.lacks_mirror) store_mode(mirror(point, i), conjugate(value));
    }
  }

  HYFFT_INLINE void store_mode(Spot spot, Value value) const {
    value = with_split_twiddle(scaled(value), spot);
    to_.store(spot, recipe.is_backward != 0 ? conjugate(value) : value);
  }

  [[nodiscard]] static HYFFT_INLINE Spot position(Point point, int i) {
    return {point.position, digit.span, i * digit.position};
  }
  [[nodiscard]] static HYFFT_INLINE Spot frequency(Point point, int i) {
    return {point.frequency, digit.span, i * digit.frequency};
  }

  // A real pass ends with a step along the row, of which memory keeps the first half. The tests on `i` come
  // first, because for most points the compiler can decide them.
  [[nodiscard]] static HYFFT_INLINE bool reaches(Point point, int i, int column) {
    const int least = i * digit.frequency;
    return least >= column ||
           (least + digit.frequency > column && least + static_cast<int>(point.frequency.first) >= column);
  }
  [[nodiscard]] static HYFFT_INLINE bool is_kept(Point point, int i) {
    return !reaches(point, i, recipe.lengths[0] / 2 + 1);
  }
  [[nodiscard]] static HYFFT_INLINE bool is_mirror_kept(Point point, int i) {
    return !reaches(point, i, 1) || reaches(point, i, (recipe.lengths[0] + 1) / 2);
  }
  [[nodiscard]] static HYFFT_INLINE Spot mirror(Point point, int i) {
    const Indices mode = point.frequency;
    return {{i == 0 ? 0 : recipe.lengths[0] - mode.first,
             mode.second == 0 ? 0 : recipe.lengths[1] - mode.second, mode.third},
            0,
            -i * digit.frequency};
  }

  [[nodiscard]] HYFFT_INLINE const Value* twiddles() const {
    return static_cast<const Value*>(arguments_.twiddles);
  }

  [[nodiscard]] HYFFT_INLINE Value with_split_twiddle(Value value, Spot spot) const {
    if (recipe.split_twiddles == none) return value;
    return value * load_constant(twiddles() + recipe.split_twiddles +
                                 (loops_.first * recipe.lengths[1] + spot.start.second));
  }

  [[nodiscard]] HYFFT_INLINE Value scaled(Value value) const {
    if (recipe.scales == 0) return value;
    return value * static_cast<Real>(sizeof(Real) == 4 ? arguments_.single_scale : arguments_.double_scale);
  }

  const Arguments& arguments_;
  Value* shared_;
  Indices loops_;
  Window<Fixed, source> from_;
  Window<Fixed, target> to_;
  Window<Fixed, multiplier> table_;
};

}  // namespace hyfft::fft
