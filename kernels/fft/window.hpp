// Where one tile's points lie in an array, be it whole or cut into cells.
#pragma once

#include "kernels/fft/access.hpp"
#include "kernels/fft/parameters.hpp"
#include "kernels/pair.hpp"

namespace hyfft::fft {

/// Not an array, which the compiler would keep in memory until it had worked out every subscript.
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

/// A point of a butterfly. `distance` is a constant, so all of its points share the work that `start` takes.
struct Spot {
  Indices start;
  int span = 0;
  int distance = 0;        ///< negative only along the first span
  unsigned rows_back = 0;  ///< along loop 1

  [[nodiscard]] HYFFT_INLINE unsigned along(int which) const {
    return start[which] + (which == span ? distance : 0);
  }

  [[nodiscard]] HYFFT_INLINE Spot moved_to(int which, unsigned index) const {
    Spot moved{start, span, which == span ? 0 : distance, rows_back};
    moved.start.add(which, index - start[which]);
    return moved;
  }
};

/// How a narrow cell holds an element: a real as half of a pair, and a complex number as a whole one.
template <class T>
struct Narrow {
  static constexpr bool is_half = true;
  using Type = Pair<T>;
};
template <class Real>
struct Narrow<Complex<Real>> {
  static constexpr bool is_half = false;
  using Type = Pair<Real>;
};

template <class Fixed, Role Which>
class Window {
 public:
  /// `tile` has the index in each loop.
  HYFFT_INLINE Window(const Arguments& arguments, const Cell* cells, Indices tile, long long shift)
      : view_(arguments.views[Which]), row_(arguments.row), cells_(cells), start_(view_.start + shift) {
    HYFFT_UNROLL
    for (int loop = 0; loop < max_loops; ++loop) {
      if (Fixed::recipe.accesses[Which].counts_points == 0) {
        start_ += tile[loop] * view_.loop_strides[loop];
      } else {
        corner_.add(Fixed::recipe.loop_axes[loop],
                    tile[loop] * static_cast<unsigned>(view_.loop_strides[loop]));
      }
    }
  }

  template <class T>
  [[nodiscard]] HYFFT_INLINE T load(Spot spot) const {
    T* place = address<T>(spot);
    if (Fixed::recipe.accesses[Which].has_narrow_cells == 0) return load_from(place);
    // Both loads come before the choice, so that the next point's need not wait for a conversion.
    const T exact = is_narrow(spot) ? T{} : load_from(place);
    using Packed = typename Narrow<T>::Type;
    using Word = typename Packed::Word;
    constexpr unsigned bytes = sizeof(T) / 2;
    const unsigned second =
        Narrow<T>::is_half ? static_cast<unsigned>(reinterpret_cast<unsigned long long>(place)) / bytes % 2
                           : 0;
    auto* word = reinterpret_cast<Word*>(reinterpret_cast<char*>(place) - bytes * second);
    const Packed pair{is_narrow(spot) ? load_from(word) : 0};
    if constexpr (Narrow<T>::is_half) {
      return is_narrow(spot) ? pair[second] : exact;
    } else {
      return is_narrow(spot) ? T{pair[0], pair[1]} : exact;
    }
  }

  /// A real is never narrow here, since the other half of its pair is another thread's.
  template <class T>
  HYFFT_INLINE void store(Spot spot, T value) const {
    T* place = address<T>(spot);
    if constexpr (!Narrow<T>::is_half) {
      using Packed = typename Narrow<T>::Type;
      if (is_narrow(spot)) {
        store_in(reinterpret_cast<typename Packed::Word*>(place), Packed::of(value.re, value.im).bits);
        return;
      }
    }
    store_in(place, value);
  }

  template <class T>
  [[nodiscard]] HYFFT_INLINE T* address(Spot spot) const {
    return Fixed::recipe.accesses[Which].cut_axes == 0 ? in_whole<T>(spot) : in_cell<T>(spot);
  }

  /// Only where the view counts points.
  [[nodiscard]] HYFFT_INLINE Indices in_grid(Spot spot) const {
    spot.start.add(spot.span, spot.distance);
    Indices point = corner_;
    point.first += spot.start.first;
    point.second -= spot.rows_back;
    if (Fixed::recipe.lane_axis != 0) {
      const auto [rows, column] = row_.divide(point.first);
      point.first = column;
      point.add(Fixed::recipe.lane_axis, rows);
    }
    point.add(Fixed::recipe.span_axes[1], spot.start.second * view_.span_strides[1]);
    point.add(Fixed::recipe.span_axes[2], spot.start.third * view_.span_strides[2]);
    return point;
  }

 private:
  template <class T>
  [[nodiscard]] static HYFFT_INLINE T load_from(T* place) {
    return Fixed::recipe.accesses[Which].is_streamed != 0 ? load_streamed(place) : load_data(place);
  }

  template <class T>
  static HYFFT_INLINE void store_in(T* place, T value) {
    Fixed::recipe.accesses[Which].is_streamed != 0 ? store_streamed(place, value) : store_data(place, value);
  }

  [[nodiscard]] HYFFT_INLINE bool is_narrow(Spot spot) const {
    return Fixed::recipe.accesses[Which].has_narrow_cells != 0 && cell_of(in_grid(spot)).is_narrow != 0;
  }

  template <class T>
  [[nodiscard]] HYFFT_INLINE T* in_whole(Spot spot) const {
    const unsigned* strides = view_.span_strides;
    char* place = advance(start_, spot.start.first, sizeof(T));
    if (Fixed::recipe.first_factor != 0) place -= spot.rows_back * view_.loop_strides[1];
    if (Fixed::recipe.lengths[1] > 1) place = advance(place, spot.start.second, strides[1]);
    if (Fixed::recipe.lengths[2] > 1) place = advance(place, spot.start.third, strides[2]);
    if (spot.span == 0 || spot.distance == 0) return reinterpret_cast<T*>(place) + spot.distance;
    return reinterpret_cast<T*>(advance(place, spot.distance, strides[spot.span]));
  }

  [[nodiscard]] HYFFT_INLINE const Cell& cell_of(Indices point) const {
    const auto entry = [&](int axis) -> unsigned {
      const bool is_cut = (Fixed::recipe.accesses[Which].cut_axes >> axis & 1) != 0;
      return is_cut ? load_constant(view_.cell_tables[axis] + point[axis]) : 0;
    };
    return cells_[view_.first_cell + entry(0) + entry(1) + entry(2)];
  }

  template <class T>
  [[nodiscard]] HYFFT_INLINE T* in_cell(Spot spot) const {
    const Indices point = in_grid(spot);
    const Cell& cell = cell_of(point);
    char* field =
        Fixed::recipe.has_batch != 0 ? advance(cell.origin, point.fourth, cell.strides[2]) : cell.origin;
    char* row = advance(advance(field, point.third, cell.strides[1]), point.second, cell.strides[0]);
    return reinterpret_cast<T*>(advance(row, point.first, is_narrow(spot) ? sizeof(T) / 2 : sizeof(T)));
  }

  const View& view_;
  const Divisor& row_;
  const Cell* cells_;
  char* start_;
  Indices corner_;
};

}  // namespace hyfft::fft
