// Cosine and sine transforms of types 1 to 3 as real FFTs that load and store their points in another order.
// Types 2 and 3 use Makhoul's algorithm.
#pragma once

#include "kernels/fft/device/arrays.hpp"

namespace hyfft::fft {

/// Type 1 is the spectrum of the line extended by its mirror image. Type 2 is that of the even points
/// followed by the odd ones backwards: once mode k is multiplied by exp(-2 pi i k / 4n), its real part is
/// result k, and its imaginary part is minus result n - k. Type 3 is type 2 in reverse.
template <class Real, class Fixed>
class RealToRealLoadStore : Fixed {
  using Value = Complex<Real>;
  using Fixed::config;
  using Fixed::digit;

 public:
  HYFFT_INLINE explicit RealToRealLoadStore(const Arrays<Real, Fixed>& arrays) : arrays_(arrays) {}

  [[nodiscard]] HYFFT_INLINE Value fetch(Point point, int i) const {
    if (config.flow == onward) return {load(in_memory(arrays_.position(point, i))), 0};
    const TilePoint mode = arrays_.frequency(point, i);
    return {load(result(mode, index(mode))), load(result(mode, length() - index(mode)))};
  }

  /// Makes the input of the first butterflies from what `fetch` has loaded.
  [[nodiscard]] HYFFT_INLINE Value take(Point point, int i, Value value) const {
    return config.flow == onward ? signed_at(arrays_.position(point, i), value)
                                 : times_twiddle(arrays_.frequency(point, i), value);
  }

  HYFFT_INLINE void store(Point point, int i, Value value) const {
    value = arrays_.scaled(value);
    if (config.flow == reversed) {
      const TilePoint tile_point = arrays_.position(point, i);
      store(in_memory(tile_point), signed_at(tile_point, value).re);
      return;
    }
    const TilePoint mode = arrays_.frequency(point, i);
    const unsigned k = index(mode);
    const bool lacks_mirror = config.step_count == 1 ? 2 * k % length() != 0 : point.lacks_mirror;
    if (config.r2r_kind == cosine_2 || config.r2r_kind == sine_2) {
      value = times_twiddle(mode, value);
      store(result(mode, k), value.re);
      if (lacks_mirror) store(result(mode, length() - k), -value.im);
    } else if (2 * k <= length() || lacks_mirror) {
      store(in_memory(mode), config.r2r_kind == cosine_1 ? value.re : -signed_at(mode, value).im);
    }
  }

 private:
  [[nodiscard]] static HYFFT_INLINE unsigned length() { return config.lengths[digit.span]; }
  [[nodiscard]] static HYFFT_INLINE unsigned index(TilePoint tile_point) {
    return tile_point.along(digit.span);
  }
  [[nodiscard]] static HYFFT_INLINE bool is_in_first_half(TilePoint tile_point) {
    return 2 * index(tile_point) < length();
  }

  /// Where a point of the Fourier transform lies in memory. The two zeros of a type 1 sine's extended line
  /// get indices outside the array.
  [[nodiscard]] static HYFFT_INLINE TilePoint in_memory(TilePoint tile_point) {
    const unsigned ahead = index(tile_point);
    const unsigned behind = length() - ahead;
    if (config.r2r_kind == cosine_2 || config.r2r_kind == sine_2)
      return tile_point.moved_to(digit.span, is_in_first_half(tile_point) ? 2 * ahead : 2 * behind - 1);
    return tile_point.moved_to(
        digit.span, (is_in_first_half(tile_point) ? ahead : behind) - (config.r2r_kind == sine_1 ? 1 : 0));
  }

  [[nodiscard]] static HYFFT_INLINE TilePoint result(TilePoint line, unsigned k) {
    return line.moved_to(digit.span, config.r2r_kind == sine_2 ? length() - 1 - k : k);
  }

  [[nodiscard]] static HYFFT_INLINE Value signed_at(TilePoint tile_point, Value value) {
    const bool is_sine = config.r2r_kind == sine_1 || config.r2r_kind == sine_2;
    return is_sine && !is_in_first_half(tile_point) ? value * Real{-1} : value;
  }

  [[nodiscard]] HYFFT_INLINE Value times_twiddle(TilePoint mode, Value value) const {
    return value * load_constant(arrays_.twiddles() + config.r2r_twiddles + index(mode));
  }

  [[nodiscard]] HYFFT_INLINE Real load(TilePoint tile_point) const {
    return static_cast<unsigned>(config.r2r_points[source]) > index(tile_point)
               ? arrays_.from.template load<Real>(tile_point)
               : 0;
  }
  HYFFT_INLINE void store(TilePoint tile_point, Real value) const {
    if (static_cast<unsigned>(config.r2r_points[target]) > index(tile_point))
      arrays_.to.store(tile_point, value);
  }

  const Arrays<Real, Fixed>& arrays_;
};

}  // namespace hyfft::fft
