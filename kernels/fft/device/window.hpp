// Address arithmetic: where the points of one tile lie in an array, which may be whole or cut into subarrays.
#pragma once

#include "kernels/fft/device/access.hpp"
#include "kernels/fft/device/parameters.hpp"
#include "kernels/math/narrow_pair.hpp"

namespace hyfft::fft {

/// Four indices. They are not an array, because the compiler would keep that in memory until it had worked
/// out every subscript.
struct Indices {
  unsigned first = 0;
  unsigned second = 0;
  unsigned third = 0;
  unsigned fourth = 0;

  HYFFT_INLINE unsigned operator[](int which) const {
    return (which == 0 ? first : 0) + (which == 1 ? second : 0) + (which == 2 ? third : 0) +
           (which == 3 ? fourth : 0);
  }
  HYFFT_INLINE void add(int which, unsigned amount) {
    first += which == 0 ? amount : 0;
    second += which == 1 ? amount : 0;
    third += which == 2 ? amount : 0;
    fourth += which == 3 ? amount : 0;
  }
};

/// A point of a butterfly, `distance` from `start` along `span`. The distance is known at compile time, so
/// all points of a butterfly share the address arithmetic for `start`.
struct TilePoint {
  Indices start;
  int span = 0;
  int distance = 0;        ///< negative only along the first span
  unsigned rows_back = 0;  ///< along loop 1

  [[nodiscard]] HYFFT_INLINE unsigned along(int which) const {
    return start[which] + (which == span ? distance : 0);
  }

  [[nodiscard]] HYFFT_INLINE TilePoint moved_to(int which, unsigned index) const {
    TilePoint moved{start, span, which == span ? 0 : distance, rows_back};
    moved.start.add(which, index - start[which]);
    return moved;
  }
};

/// How a narrow subarray holds an element: a real as half of a pair, and a complex number as a whole one.
template <class T>
struct Narrow {
  static constexpr bool is_half = true;
  using Type = NarrowPair<T>;
};
template <class Real>
struct Narrow<Complex<Real>> {
  static constexpr bool is_half = false;
  using Type = NarrowPair<Real>;
};

template <class Fixed, Role Which>
class Window {
 public:
  /// `tile` has the index in each loop.
  HYFFT_INLINE Window(const PassArguments& arguments, const Subarray* subarrays, Indices tile,
                      long long shift)
      : view_(arguments.views[Which]),
        row_(arguments.row),
        subarrays_(subarrays),
        start_(view_.start + shift) {
    HYFFT_UNROLL
    for (int loop = 0; loop < max_loops; ++loop) {
      if (Fixed::config.accesses[Which].counts_points == 0) {
        start_ += tile[loop] * view_.loop_strides[loop];
      } else {
        corner_.add(Fixed::config.loop_axes[loop],
                    tile[loop] * static_cast<unsigned>(view_.loop_strides[loop]));
      }
    }
  }

  template <class T>
  [[nodiscard]] HYFFT_INLINE T load(TilePoint tile_point) const {
    T* place = address<T>(tile_point);
    if (Fixed::config.accesses[Which].has_narrow_subarrays == 0) return load_from(place);
    // Both loads come before the choice, so that the next point's need not wait for a conversion.
    const T exact = is_narrow(tile_point) ? T{} : load_from(place);
    using Packed = typename Narrow<T>::Type;
    using Word = typename Packed::Word;
    constexpr unsigned bytes = sizeof(T) / 2;
    const unsigned second =
        Narrow<T>::is_half ? static_cast<unsigned>(reinterpret_cast<unsigned long long>(place)) / bytes % 2
                           : 0;
    auto* word = reinterpret_cast<Word*>(reinterpret_cast<char*>(place) - bytes * second);
    const Packed pair{is_narrow(tile_point) ? load_from(word) : 0};
    if constexpr (Narrow<T>::is_half) {
      return is_narrow(tile_point) ? pair[second] : exact;
    } else {
      return is_narrow(tile_point) ? T{pair[0], pair[1]} : exact;
    }
  }

  /// A real is never narrow here, since the other half of its pair is another thread's.
  template <class T>
  HYFFT_INLINE void store(TilePoint tile_point, T value) const {
    T* place = address<T>(tile_point);
    if constexpr (!Narrow<T>::is_half) {
      using Packed = typename Narrow<T>::Type;
      if (is_narrow(tile_point)) {
        store_in(reinterpret_cast<typename Packed::Word*>(place), Packed::of(value.re, value.im).bits);
        return;
      }
    }
    store_in(place, value);
  }

  template <class T>
  [[nodiscard]] HYFFT_INLINE T* address(TilePoint tile_point) const {
    return Fixed::config.accesses[Which].cut_axes == 0 ? in_whole<T>(tile_point) : in_subarray<T>(tile_point);
  }

  /// The point's indices in the grid. The view must count points.
  [[nodiscard]] HYFFT_INLINE Indices in_grid(TilePoint tile_point) const {
    tile_point.start.add(tile_point.span, tile_point.distance);
    Indices point = corner_;
    point.first += tile_point.start.first;
    point.second -= tile_point.rows_back;
    if (Fixed::config.column_wrap_axis != 0) {
      const auto [rows, column] = row_.divide(point.first);
      point.first = column;
      point.add(Fixed::config.column_wrap_axis, rows);
    }
    point.add(Fixed::config.span_axes[1], tile_point.start.second * view_.span_strides[1]);
    point.add(Fixed::config.span_axes[2], tile_point.start.third * view_.span_strides[2]);
    return point;
  }

 private:
  template <class T>
  [[nodiscard]] static HYFFT_INLINE T load_from(T* place) {
    return Fixed::config.accesses[Which].is_streamed != 0 ? load_streamed(place) : load_data(place);
  }

  template <class T>
  static HYFFT_INLINE void store_in(T* place, T value) {
    if (Fixed::config.accesses[Which].is_streamed != 0) {
      store_streamed(place, value);
    } else {
      store_data(place, value);
    }
  }

  [[nodiscard]] HYFFT_INLINE bool is_narrow(TilePoint tile_point) const {
    return Fixed::config.accesses[Which].has_narrow_subarrays != 0 &&
           subarray_of(in_grid(tile_point)).is_narrow != 0;
  }

  template <class T>
  [[nodiscard]] HYFFT_INLINE T* in_whole(TilePoint tile_point) const {
    const unsigned* strides = view_.span_strides;
    char* place = advance(start_, tile_point.start.first, sizeof(T));
    if (Fixed::config.first_factor != 0) place -= tile_point.rows_back * view_.loop_strides[1];
    if (Fixed::config.lengths[1] > 1) place = advance(place, tile_point.start.second, strides[1]);
    if (Fixed::config.lengths[2] > 1) place = advance(place, tile_point.start.third, strides[2]);
    if (tile_point.span == 0 || tile_point.distance == 0)
      return reinterpret_cast<T*>(place) + tile_point.distance;
    return reinterpret_cast<T*>(advance(place, tile_point.distance, strides[tile_point.span]));
  }

  [[nodiscard]] HYFFT_INLINE const Subarray& subarray_of(Indices point) const {
    const auto entry = [&](int axis) -> unsigned {
      const bool is_cut = (Fixed::config.accesses[Which].cut_axes >> axis & 1) != 0;
      return is_cut ? load_constant(view_.subarray_tables[axis] + point[axis]) : 0;
    };
    return subarrays_[view_.first_subarray + entry(0) + entry(1) + entry(2)];
  }

  template <class T>
  [[nodiscard]] HYFFT_INLINE T* in_subarray(TilePoint tile_point) const {
    const Indices point = in_grid(tile_point);
    const Subarray& subarray = subarray_of(point);
    char* field = Fixed::config.has_batch != 0 ? advance(subarray.origin, point.fourth, subarray.strides[2])
                                               : subarray.origin;
    char* row = advance(advance(field, point.third, subarray.strides[1]), point.second, subarray.strides[0]);
    return reinterpret_cast<T*>(advance(row, point.first, is_narrow(tile_point) ? sizeof(T) / 2 : sizeof(T)));
  }

  const View& view_;
  const Divisor& row_;
  const Subarray* subarrays_;
  char* start_;
  Indices corner_;
};

}  // namespace hyfft::fft
