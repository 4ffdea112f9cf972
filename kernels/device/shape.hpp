// What a kernel does, in extents and strides: everything but the addresses. No device is involved.
#pragma once

#include <array>
#include <complex>
#include <functional>
#include <hyfft/types.hpp>
#include <optional>
#include <vector>

#include "base/block.hpp"
#include "kernels/math/anywhere.hpp"

namespace hyfft {

using detail::Direction;
using detail::Element;

constexpr bool is_real(Element element) { return element == Element::real32 || element == Element::real64; }
constexpr bool is_single(Element element) {
  return element == Element::real32 || element == Element::complex32;
}
constexpr Element complex_of(Element element) {
  return is_single(element) ? Element::complex32 : Element::complex64;
}
constexpr Element real_of(Element element) { return is_single(element) ? Element::real32 : Element::real64; }
constexpr int reals_in(Element element) { return is_real(element) ? 1 : 2; }
constexpr Index size_of(Element element) { return Index{is_single(element) ? 4 : 8} * reals_in(element); }

constexpr Index divide_up(Index count, Index unit) { return (count + unit - 1) / unit; }
constexpr Index round_up(Index count, Index unit) { return divide_up(count, unit) * unit; }

constexpr Index largest_prime_factor(Index length) {
  for (Index factor = 2; factor * factor <= length; ++factor) {
    while (length % factor == 0 && length > factor) length /= factor;
  }
  return length;
}

/// A narrow box has its elements in half the bytes, since each two reals are a `NarrowPair`.
constexpr Index size_of(Element element, bool is_narrow) { return size_of(element) / (is_narrow ? 2 : 1); }

/// Whether two neighbouring elements share one `NarrowPair`. If so, only a copy can write a narrow box, and
/// it must write all of it.
constexpr bool is_paired(Element element) { return is_real(element); }

/// The size of a box with no gaps.
inline Index bytes_in(const Block& box, Element element, bool is_narrow) {
  return box.volume() * size_of(element, is_narrow);
}

/// exp(-2 pi i power / order), good to the last bit.
std::complex<double> root_of_unity(Index power, Index order);

/// One loop of a kernel. Strides count the elements of their own side.
struct Loop {
  Index extent = 1;
  Index load_stride = 1;
  Index store_stride = 1;

  friend bool operator==(const Loop& a, const Loop& b) {
    return a.extent == b.extent && a.load_stride == b.load_stride && a.store_stride == b.store_stride;
  }
};

/// Nested loops, the outermost first.
using Nest = std::vector<Loop>;

/// The loops that visit one box in two arrays.
Nest nest_of(const Block& box, const Coordinates& load_strides, const Coordinates& store_strides);

Index volume(const Nest& nest);

/// Elements from the first to the last, on the side that `stride` names.
Index span(const Nest& nest, Index Loop::* stride);

/// The same accesses in the fewest loops, in the order that walks the stores forwards.
Nest simplify(Nest nest);

/// Only `make_copy_kernel` takes `stays_narrow`, and only for complex numbers that it does not scale.
enum class Conversion { none, narrows, widens, stays_narrow };

constexpr Conversion conversion_between(bool is_load_narrow, bool is_store_narrow) {
  if (is_load_narrow) return is_store_narrow ? Conversion::stays_narrow : Conversion::widens;
  return is_store_narrow ? Conversion::narrows : Conversion::none;
}

/// Copies box i from load i to store i, times `scale`. It packs, unpacks and transposes alike. A plain copy
/// keeps every bit.
struct CopyShape {
  Element element = Element::real32;
  double scale = 1;
  std::vector<Nest> boxes{};
  Conversion conversion = Conversion::none;
};

/// Adds load i to store i, for each i in turn. The stores are boxes of one array, and may overlap.
struct AddShape {
  struct Term {
    Block store{};
    Coordinates load_strides{};
  };

  Element element = Element::real32;
  Coordinates store_strides{};
  std::vector<Term> terms{};
};

/// Moves rows of bytes as they are. A pitch is the distance in bytes from the start of one row to that of the
/// next.
struct TransferShape {
  Index row_bytes = 0;
  Index rows = 1;
  Index load_pitch = 0;
  Index store_pitch = 0;
};

/// Stores its first load times its second, times `scale`. All three have no gaps.
struct MultiplyShape {
  Element spectrum = Element::complex32;
  Element table = Element::real32;  ///< real if the spectrum is
  Index count = 0;
  double scale = 1;
  /// All fields of a batch share the table: it has each stretch of `batch_stride` numbers once, where the
  /// spectrum has it `batch` times.
  Index batch = 1;
  Index batch_stride = 1;

  [[nodiscard]] HYFFT_ANYWHERE Index in_table(Index at) const {
    return batch == 1 ? at : at / (batch * batch_stride) * batch_stride + at % batch_stride;
  }
};

/// A weighted sum of two points of a line.
struct Summand {
  Index index = 0;
  std::complex<double> weight{};
};
using WeightedSum = std::array<Summand, 2>;
/// Gives the weighted sum for an index. The sums are computed when asked for, since a table of them is larger
/// than the line.
using WeightedSums = std::function<WeightedSum(Index)>;

/// Stores a weighted sum at each index of one axis. A real store takes its real part.
struct PrePostProcessShape {
  Element load = Element::real32;
  Element store = Element::real32;
  Nest box{};  ///< of the store, by dimension
  int axis = 0;
  WeightedSums weighted_sums{};
};

/// The twiddle factors of the four-step algorithm, which sees a long 1-D transform as a 2-D one along axes 1
/// and 2. Once axis 1 is transformed, the point (k, j) of a tile is multiplied by exp(-2 pi i k (first + j) /
/// length).
struct FourStepTwiddle {
  static constexpr int axis = 1;

  Index length = 0;  ///< zero if there is none
  Index first = 0;

  friend bool operator==(const FourStepTwiddle& a, const FourStepTwiddle& b) {
    return a.length == b.length && a.first == b.first;
  }
};

/// Multiplies its store in place by the four-step twiddle factors or, backward, by their conjugates.
struct TwiddleShape {
  Element element = Element::complex32;
  Nest box{};  ///< by dimension
  FourStepTwiddle four_step_twiddle{};
  Direction direction = Direction::forward;
};

/// Makes a convolution a PME solve, on the half spectrum of a real grid whose last axis is the halved one.
struct Influence {
  int order = 0;    ///< of the splines; zero if the multiplier is a table of the function
  Index3 size{};    ///< of the whole grid
  Index3 corner{};  ///< of the tile among the modes
  bool sums = false;
  Interaction interaction = Interaction::coulomb;

  friend bool operator==(const Influence& a, const Influence& b) {
    return a.order == b.order && a.size == b.size && a.corner == b.corner && a.sums == b.sums &&
           a.interaction == b.interaction;
  }
};

/// Multiplies its store, which has no gaps, by the influence function. If that is given as a table, the table
/// is the load, and is laid out like the store.
struct SolveShape {
  Element element = Element::complex32;
  Block modes{};
  Order order = c_order;
  Influence influence{};
};

/// A batch of transforms in the form that one call of an FFT library takes.
struct TransformShape {
  Element load = Element::complex32;
  Element store = Element::complex32;
  Direction direction = Direction::forward;
  /// On both sides each stride is a multiple of the next. A real transform halves the last axis, which has
  /// its real extent here and strides of 1.
  Nest axes{};
  Loop batch{};
  bool in_place = false;
};

/// `wanted`, with its axes in any order (but a halved one last) and repeated over `others`, as one library
/// call; nothing if its strides do not allow that.
std::optional<TransformShape> as_library_call(TransformShape wanted, const Nest& others);

}  // namespace hyfft
