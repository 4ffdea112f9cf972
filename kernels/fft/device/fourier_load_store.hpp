// The loads and stores of a Fourier pass. They also do its pruning, scaling, Hermitian symmetry, and the
// twiddles between passes. A backward transform is a forward one between two conjugations.
#pragma once

#include "kernels/fft/device/arrays.hpp"
#include "kernels/math/unit_root.hpp"

namespace hyfft::fft {

/// `i` counts the points of a butterfly.
template <class Real, class Fixed>
class FourierLoadStore : Fixed {
  using Value = Complex<Real>;
  using Fixed::config;
  using Fixed::digit;

 public:
  HYFFT_INLINE explicit FourierLoadStore(const Arrays<Real, Fixed>& arrays) : arrays_(arrays) {}

  HYFFT_INLINE void fetch(Point point, int i, Value& value, Value& image) const {
    if (config.flow != reversed) {
      const TilePoint tile_point = arrays_.position(point, i);
      value = config.is_real != 0 ? Value{arrays_.from.template load<Real>(tile_point), 0}
                                  : arrays_.from.template load<Value>(tile_point);
    } else if (config.is_real == 0) {
      value = load_mode<Value>(arrays_.from, arrays_.frequency(point, i));
    } else {
      value = is_in_half(point, i) ? load_mode<Value>(arrays_.from, arrays_.frequency(point, i)) : Value{};
      image = is_mirror_in_half(point, i) ? load_mode<Value>(arrays_.from, mirror(point, i)) : Value{};
    }
  }

  [[nodiscard]] HYFFT_INLINE Value fetch_multiplier(Point point, int i) const {
    const TilePoint tile_point = arrays_.frequency(point, i);
    return config.table_reals == 1 ? Value{load_mode<Real>(arrays_.table, tile_point), 0}
                                   : load_mode<Value>(arrays_.table, tile_point);
  }

  /// Makes the input of the first butterflies from what `fetch` has loaded.
  [[nodiscard]] HYFFT_INLINE Value take(Point point, int i, Value value, const Value& image) const {
    if (config.is_backward == 0) return value;
    value = conjugate(value);
    if (config.flow == reversed) value = times_outer_twiddles(value, arrays_.frequency(point, i));
    if (config.is_real == 0 || !is_mirror_in_half(point, i)) return value;
    // Where memory holds both a mode and its mirror image, their mean drops the part that is not Hermitian.
    const Value mirrored = conjugate(times_outer_twiddles(conjugate(image), mirror(point, i)));
    return is_in_half(point, i) ? (value + mirrored) * Real{0.5} : mirrored;
  }

  HYFFT_INLINE void store(Point point, int i, Value value) const {
    if (config.flow == there_and_back) {
      arrays_.to.store(arrays_.position(point, i), conjugate(value));
    } else if (config.flow == reversed && config.is_real != 0) {
      arrays_.to.store(arrays_.position(point, i), arrays_.scaled(value).re);
    } else if (config.flow == reversed) {
      arrays_.to.store(arrays_.position(point, i), conjugate(arrays_.scaled(value)));
    } else if (config.is_real == 0) {
      store_mode(arrays_.frequency(point, i), value);
    } else {
      if (is_in_half(point, i)) store_mode(arrays_.frequency(point, i), value);
      if (is_mirror_in_half(point, i) && point.lacks_mirror) store_mode(mirror(point, i), conjugate(value));
    }
  }

 private:
  template <class T, class From>
  [[nodiscard]] HYFFT_INLINE T load_mode(const From& window, TilePoint tile_point) const {
    return is_dropped(tile_point) ? T{} : window.template load<T>(among_kept(tile_point));
  }

  HYFFT_INLINE void store_mode(TilePoint tile_point, Value value) const {
    if (is_dropped(tile_point)) return;
    value = times_outer_twiddles(arrays_.scaled(value), tile_point);
    arrays_.to.store(among_kept(tile_point), config.is_backward != 0 ? conjugate(value) : value);
  }

  [[nodiscard]] HYFFT_INLINE unsigned mode_along(int span, TilePoint tile_point) const {
    const bool is_factor = span == 1 && config.first_factor != 0;
    return is_factor ? arrays_.loops.second + config.first_factor * tile_point.along(span)
                     : tile_point.along(span);
  }

  [[nodiscard]] HYFFT_INLINE bool is_dropped(TilePoint tile_point) const {
    bool found = false;
    HYFFT_UNROLL
    for (int span = 0; span < max_spans; ++span) {
      const Gap gap = config.gaps[span];
      found = found || mode_along(span, tile_point) - gap.start < static_cast<unsigned>(gap.length);
    }
    return found;
  }

  [[nodiscard]] HYFFT_INLINE TilePoint among_kept(TilePoint tile_point) const {
    HYFFT_UNROLL
    for (int span = 0; span < max_spans; ++span) {
      const Gap gap = config.gaps[span];
      const unsigned skipped =
          mode_along(span, tile_point) < static_cast<unsigned>(gap.start) ? 0 : gap.length;
      if (span == 1 && config.first_factor != 0) {
        tile_point.rows_back = skipped;
      } else if (gap.length != 0 && gap.start + gap.length < config.lengths[span]) {
        tile_point = tile_point.moved_to(span, tile_point.along(span) - skipped);
      }
    }
    return tile_point;
  }

  // A real pass ends with a step along the halved span. The tests on `i` come first, because for most points
  // the compiler can decide them.
  [[nodiscard]] static HYFFT_INLINE bool reaches(Point point, int i, int mode) {
    const int least = i * digit.frequency;
    return least >= mode ||
           (least + digit.frequency > mode && least + static_cast<int>(point.frequency[digit.span]) >= mode);
  }
  [[nodiscard]] static HYFFT_INLINE bool is_in_half(Point point, int i) {
    return !reaches(point, i, config.lengths[digit.span] / 2 + 1);
  }
  [[nodiscard]] static HYFFT_INLINE bool is_mirror_in_half(Point point, int i) {
    return !reaches(point, i, 1) || reaches(point, i, (config.lengths[digit.span] + 1) / 2);
  }
  [[nodiscard]] static HYFFT_INLINE TilePoint mirror(Point point, int i) {
    const Indices mode = point.frequency;
    if (digit.span == 1)
      return {{mode.first, i == 0 ? 0 : config.lengths[1] - i * digit.frequency - mode.second}};
    return {{i == 0 ? 0 : config.lengths[0] - mode.first,
             mode.second == 0 ? 0 : config.lengths[1] - mode.second, mode.third},
            0,
            -i * digit.frequency};
  }

  /// Multiplies by the twiddle factors that lead to the rest of an axis, where another pass or another step
  /// transforms that rest.
  [[nodiscard]] HYFFT_INLINE Value times_outer_twiddles(Value value, TilePoint tile_point) const {
    if (config.split_twiddles != none) {
      const unsigned other_factor = arrays_.loops[config.column_span == 0 ? 1 : 0];
      value = value * load_constant(arrays_.twiddles() + config.split_twiddles +
                                    (other_factor * config.lengths[1] + tile_point.along(1)));
    }
    if (config.has_four_step_twiddle != 0) {
      const TwiddleArguments& four_step_twiddle = arrays_.arguments.four_step_twiddle;
      const Indices point = arrays_.grid.in_grid(tile_point);
      const auto root = UnitRoot<Real>::of(point.second * (four_step_twiddle.first + point.first),
                                           four_step_twiddle.length, four_step_twiddle.step.as<Real>());
      value = value * Value{root.re, root.im};
    }
    return value;
  }

  const Arrays<Real, Fixed>& arrays_;
};

}  // namespace hyfft::fft
