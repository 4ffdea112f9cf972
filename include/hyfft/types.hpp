// The values that describe where a grid lies, and the one exception that hyfft throws.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

#define HYFFT_API __attribute__((visibility("default")))

struct CUstream_st;

namespace hyfft {

using Index = std::int64_t;

/// One number per axis, in C order: the last axis is the fastest in a dense array.
using Index3 = std::array<Index, 3>;

/// What is done along an axis. Forward, the cosine and sine transforms are SciPy's `dct` and `dst` of that
/// type, unnormalised. Backward, types 2 and 3 change places.
enum class Kind { fourier, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4, none };
using Kinds = std::array<Kind, 3>;

/// The same type as `cudaStream_t`. Null is CUDA's stream 0. Host parts ignore it.
using Stream = CUstream_st*;

/// Its text says what went wrong, how to mend it and, with several ranks, on which rank. A collective call
/// that makes something throws the same error on every rank.
class HYFFT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The points with `lower[axis] <= index < upper[axis]` on every axis. It may be empty.
struct Box {
  Index3 lower{};
  Index3 upper{};

  [[nodiscard]] constexpr Index3 extents() const {
    return {upper[0] - lower[0], upper[1] - lower[1], upper[2] - lower[2]};
  }
  [[nodiscard]] constexpr Index volume() const { return extents()[0] * extents()[1] * extents()[2]; }
};

/// A GPU, by its CUDA ordinal in this process, or the host's cores and memory.
struct Device {
  enum class Kind { host, cuda };

  Kind kind = Kind::host;
  int ordinal = 0;

  static constexpr Device host() { return {Kind::host, 0}; }
  static constexpr Device cuda(int ordinal) { return {Kind::cuda, ordinal}; }

  friend constexpr bool operator==(Device a, Device b) { return a.kind == b.kind && a.ordinal == b.ordinal; }
  friend constexpr bool operator!=(Device a, Device b) { return !(a == b); }
};

/// One array: a box of the grid in one device's memory. Its pointer addresses the element at `box.lower`.
struct Layout {
  Box box{};
  Device device{};
  /// The strides count elements and are positive, in any order and with any padding. All zeros mean a dense
  /// array in C order. The layouts that a plan or a field reports have them filled in.
  Index3 strides{};
  /// The elements from one field of a batch to the next. If the strides are zeros it may be zero too, and the
  /// fields then follow each other with no gaps.
  Index batch_stride = 0;

  /// Where a point of the box is in the first field, in elements from the array's pointer.
  [[nodiscard]] constexpr Index offset(const Index3& point) const {
    const Index3 at = Box{box.lower, point}.extents();
    if (strides[0] == 0 && strides[1] == 0 && strides[2] == 0) {
      return (at[0] * box.extents()[1] + at[1]) * box.extents()[2] + at[2];
    }
    return at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2];
  }
};

/// The pair potential of an Ewald sum: q q' / r, or -sqrt(C6 C6') / r^6.
enum class Interaction { coulomb, dispersion };

/// What may change from one call of a `Pme` or a `PmeSolver` to the next. It must be the same on all ranks.
struct Ewald {
  /// Its rows are the edges along which the grid's axes 0, 1 and 2 run.
  std::array<std::array<double, 3>, 3> cell{};
  double alpha = 0;    ///< the splitting parameter, in 1 / length
  double coulomb = 1;  ///< 1 / (4 pi epsilon), in the caller's units; it plays no part in dispersion
};

namespace detail {

enum class Element { real32, real64, complex32, complex64 };
enum class Direction { forward, backward };

template <class T>
struct Traits {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "hyfft transforms float, double, std::complex<float> and std::complex<double>");
  using Complex = std::complex<T>;
  static constexpr Element element = std::is_same_v<T, float> ? Element::real32 : Element::real64;
};

template <class T>
struct Traits<std::complex<T>> {
  using Complex = typename Traits<T>::Complex;
  static constexpr Element element = std::is_same_v<T, float> ? Element::complex32 : Element::complex64;
};

}  // namespace detail
}  // namespace hyfft
