// One thread's share of each step of a pass. Under NVRTC the recipe is a constant, and all that depends on it
// folds away. The host's tests run the same code with the recipe as a variable.
#pragma once

#include "kernels/fft/access.hpp"
#include "kernels/fft/butterfly.hpp"
#include "kernels/fft/recipe.hpp"

namespace hyfft::fft {

template <class Real>
class Tile {
  using Value = Complex<Real>;

 public:
  HYFFT_INLINE Tile(const Recipe& recipe, const Arguments& arguments, unsigned block, Value* shared)
      : recipe_(recipe),
        arguments_(arguments),
        shared_(shared),
        from_(static_cast<const Value*>(arguments.from)),
        to_(static_cast<Value*>(arguments.to)),
        sign_(static_cast<Real>(arguments.sign)),
        first_loop_(static_cast<int>(block % arguments.loop_extents[0])) {
    HYFFT_UNROLL
    for (int loop = 0; loop < 3; ++loop) {
      const unsigned index = block % arguments.loop_extents[loop];
      block /= arguments.loop_extents[loop];
      from_ += index * arguments.loops[loop].load;
      to_ += index * arguments.loops[loop].store;
    }
  }

  /// A step's butterflies `item`, `item + threads` and so on. All `Rounds` of them are loaded before any is
  /// computed, to keep the memory busy. The first step loads from memory and the last stores to it, unless a
  /// real pass untangles on that side.
  template <int Radix, int Rounds>
  HYFFT_INLINE void transform(int number, int item) const {
    const Step& step = recipe_.steps[number];
    const Digit& digit = recipe_.digits[step.digit];
    const bool loads = number == 0 && recipe_.kind != complex_to_real;
    const bool stores = number == recipe_.step_count - 1 && recipe_.kind != real_to_complex;

    Point points[Rounds];
    Value values[Rounds][Radix] = {};
    HYFFT_UNROLL
    for (int round = 0; round < Rounds; ++round) {
      const Point point = points[round] = locate(number, item + round * recipe_.threads);
      if (!point.exists) continue;
      if (loads && recipe_.kind == real_to_complex && arguments_.is_aligned == 0) {
        HYFFT_UNROLL
        for (int i = 0; i < Radix; ++i) {
          const auto* reals = reinterpret_cast<const volatile Real*>(
              source(point.position.plus(digit.span, i * digit.position)));
          values[round][i] = {reals[0], reals[1]};
        }
        continue;
      }
      HYFFT_UNROLL
      for (int i = 0; i < Radix; ++i) {
        values[round][i] = loads ? load(point.position.plus(digit.span, i * digit.position))
                                 : shared_[point.slot + i * digit.shared];
      }
    }
    HYFFT_UNROLL
    for (int round = 0; round < Rounds; ++round) {
      const Point& point = points[round];
      if (!point.exists) continue;
      butterfly(values[round]);
      HYFFT_UNROLL
      for (int k = 0; k < Radix; ++k) {
        Value value = values[round][k];
        if (k > 0 && step.twiddles != none) {
          value = value * twiddle(step.twiddles + (k - 1) * digit.position +
                                  point.position.at[digit.span] % digit.position);
        }
        if (stores) {
          store(point.frequency.plus(digit.span, k * digit.frequency), value);
        } else {
          shared_[point.slot + k * digit.shared] = value;
        }
      }
    }
  }

  /// Between a real tile's half spectrum in memory and the transform of its pairs of reals in shared memory.
  /// Each depends on the other's values at a frequency and at its mirror image, by the same sums both ways.
  template <int Rounds>
  HYFFT_INLINE void untangle(int item) const {
    const bool loads = recipe_.kind == complex_to_real;
    const unsigned columns = recipe_.lengths[0] / 2;
    Pair pairs[Rounds];
    Value values[Rounds][2] = {};
    HYFFT_UNROLL
    for (int round = 0; round < Rounds; ++round) {
      const unsigned flat = item + round * recipe_.threads;
      const Pair pair = pairs[round] = pair_at(1 + flat % columns, flat / columns);
      if (!pair.exists) continue;
      values[round][0] = loads ? load(pair.here) : shared_[slot_of(pair.here)];
      values[round][1] = loads ? load(pair.mirror) : shared_[slot_of(pair.mirror)];
    }
    HYFFT_UNROLL
    for (int round = 0; round < Rounds; ++round) {
      const auto& [here, mirror, exists] = pairs[round];
      if (!exists) continue;
      const bool is_own_mirror = here.at[0] == mirror.at[0];
      if (loads) {
        const auto [sum, turned] = mix(with_split_twiddle(values[round][0], here),
                                       with_split_twiddle(values[round][1], mirror), here);
        shared_[slot_of(here)] = sum + turned;
        if (!is_own_mirror) shared_[slot_of(mirror)] = conjugate(sum - turned);
      } else {
        const auto [sum, turned] = mix(values[round][0], values[round][1], here);
        store(here, (sum - turned) * Real{0.5});
        if (!is_own_mirror) store(mirror, conjugate(sum + turned) * Real{0.5});
      }
    }
  }

  /// The same for a row's frequencies zero and Nyquist, which share one point in shared memory.
  HYFFT_INLINE void untangle_ends(unsigned row) const {
    const auto [here, mirror, exists] = pair_at(0, row);
    if (!exists) return;
    if (recipe_.kind == real_to_complex) {
      const auto [sum, turned] = mix(shared_[slot_of(here)], shared_[slot_of(mirror)], here);
      store(here, (sum - turned) * Real{0.5});
      store(mirror, conjugate(sum + turned) * Real{0.5});
      return;
    }
    // The mean with its mirror image in the same plane drops what no real field has.
    const auto hermitian = [&](const Indices& a, const Indices& b) {
      return (with_split_twiddle(load(a), a) + conjugate(with_split_twiddle(load(b), b))) * Real{0.5};
    };
    const int half = recipe_.lengths[0];
    const auto [sum, turned] =
        mix(hermitian(here, mirror.plus(0, -half)), hermitian(mirror, here.plus(0, half)), here);
    shared_[slot_of(here)] = sum + turned;
  }

  /// Asks for the tile to be brought into the L2 cache.
  HYFFT_INLINE void prefetch(unsigned thread) const {
    constexpr unsigned line = 128 / sizeof(Value);
    const unsigned lines = (recipe_.lengths[0] + line - 1) / line;
    const unsigned count = lines * recipe_.lengths[1] * recipe_.lengths[2];
    HYFFT_UNROLL
    for (unsigned first = 0; first < count; first += recipe_.threads) {
      const unsigned item = first + thread;
      const Indices indices{
          {item % lines * line, item / lines % recipe_.lengths[1], item / lines / recipe_.lengths[1]}};
      if (item < count && is_in_batch(indices)) prefetch_line(source(indices));
    }
  }

 private:
  struct Indices {
    unsigned at[max_spans] = {};

    [[nodiscard]] HYFFT_INLINE Indices plus(int span, int distance) const {
      Indices moved = *this;
      moved.at[span] += distance;
      return moved;
    }
  };

  /// The first point of a butterfly.
  struct Point {
    Indices position;
    Indices frequency;
    int slot = 0;
    bool exists = false;
  };

  struct Pair {
    Indices here;
    Indices mirror;
    bool exists = false;
  };

  struct Mix {
    Value sum;
    Value turned;
  };

  [[nodiscard]] HYFFT_INLINE Mix mix(Value value, Value mirror, const Indices& here) const {
    const Value other = conjugate(mirror);
    return {value + other, times_i((value - other) * twiddle(recipe_.untangle_twiddles + here.at[0]))};
  }

  [[nodiscard]] HYFFT_INLINE Pair pair_at(unsigned k, unsigned row) const {
    const Indices here{{k, row % recipe_.lengths[1], row / recipe_.lengths[1]}};
    const Indices mirror{{recipe_.lengths[0] - k, mirrored(here, 1), mirrored(here, 2)}};
    return {here, mirror, static_cast<int>(here.at[2]) < recipe_.lengths[2] && is_in_batch(here)};
  }

  [[nodiscard]] HYFFT_INLINE Point locate(int step_number, unsigned item) const {
    const Step& step = recipe_.steps[step_number];
    Point point;
    HYFFT_UNROLL
    for (const int number : step.order) {
      if (number == step.digit) continue;
      const Digit& digit = recipe_.digits[number];
      const int value = static_cast<int>(item % digit.extent);
      item /= digit.extent;
      point.position.at[digit.span] += value * digit.position;
      point.frequency.at[digit.span] += value * digit.frequency;
      point.slot += value * digit.shared;
    }
    point.exists = item == 0 && is_in_batch(point.position);
    return point;
  }

  /// Where `untangle` meets the steps: after them it finds frequencies, before them it leaves positions.
  [[nodiscard]] HYFFT_INLINE int slot_of(const Indices& indices) const {
    int slot = 0;
    HYFFT_UNROLL
    for (const Digit& digit : recipe_.digits) {
      if (digit.extent == 1) continue;
      const unsigned weight = recipe_.kind == real_to_complex ? digit.frequency : digit.position;
      slot += static_cast<int>(indices.at[digit.span] / weight % digit.extent) * digit.shared;
    }
    return slot;
  }

  [[nodiscard]] HYFFT_INLINE unsigned mirrored(const Indices& indices, int span) const {
    const unsigned index = indices.at[span];
    return span == recipe_.lane_span || index == 0 ? index : recipe_.lengths[span] - index;
  }

  [[nodiscard]] HYFFT_INLINE bool is_in_batch(const Indices& indices) const {
    const int span = recipe_.lane_span;
    return span == none ||
           static_cast<int>(indices.at[span]) < arguments_.lanes - first_loop_ * recipe_.lengths[span];
  }

  [[nodiscard]] HYFFT_INLINE Value twiddle(unsigned index) const {
    return load_constant(static_cast<const Value*>(arguments_.twiddles) + index);
  }

  [[nodiscard]] HYFFT_INLINE Value with_split_twiddle(Value value, const Indices& indices) const {
    if (recipe_.split_twiddles == none) return value;
    return value * twiddle(recipe_.split_twiddles + first_loop_ * recipe_.lengths[1] + indices.at[1]);
  }

  // The first span is contiguous.
  [[nodiscard]] HYFFT_INLINE const Value* source(const Indices& indices) const {
    return from_ + (indices.at[0] + indices.at[1] * arguments_.load_strides[1] +
                    indices.at[2] * arguments_.load_strides[2]);
  }

  [[nodiscard]] HYFFT_INLINE Value load(const Indices& indices) const {
    Value value = load_data(source(indices));
    if (recipe_.kind != real_to_complex) value.im *= sign_;
    return value;
  }

  HYFFT_INLINE void store(const Indices& indices, Value value) const {
    if (recipe_.kind != complex_to_real) value = with_split_twiddle(value, indices);
    if (recipe_.kind == complex_to_complex) value.im *= sign_;
    Value* place = to_ + (indices.at[0] + indices.at[1] * arguments_.store_strides[1] +
                          indices.at[2] * arguments_.store_strides[2]);
    if (recipe_.kind == complex_to_real && arguments_.is_aligned == 0) {
      auto* reals = reinterpret_cast<volatile Real*>(place);  // volatile keeps the two stores apart
      reals[0] = value.re;
      reals[1] = value.im;
    } else {
      *place = value;
    }
  }

  const Recipe& recipe_;
  const Arguments& arguments_;
  Value* shared_;
  const Value* from_;
  Value* to_;
  Real sign_;
  int first_loop_;
};

}  // namespace hyfft::fft
