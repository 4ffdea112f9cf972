// What one pass of hyfft's own FFT must do. A pass reads and writes the whole array once, a tile at a time.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/device/shape.hpp"

namespace hyfft::fft {

inline constexpr int none = -1;

/// A pass has the dimensions of a `Block` and one more, since one axis may be seen as factors P and Q that
/// two passes transform. P keeps the axis's number, and Q is `rest`. In the field, index i * Q + j is (i, j);
/// in the spectrum, k + P * q is (k, q).
inline constexpr int rest = dimensions;
template <class T>
using ByDimension = std::array<T, dimensions + 1>;

struct Stride {
  Index bytes = 0;   ///< in the array's largest piece
  Index points = 0;  ///< along the grid's axis
};
using Strides = ByDimension<Stride>;

/// Pieces of any shapes, cut into a rectilinear grid of boxes that each have an address of their own.
struct SubarrayGrid {
  struct Subarray {
    std::size_t piece = 0;
    Index origin = 0;       ///< where the grid's corner would be, in bytes from the piece's address
    Coordinates strides{};  ///< in bytes
    bool is_narrow = false;
  };

  /// For each index along an axis, the number of cuts before it. It is empty if the axis has no cut.
  std::array<std::vector<Index>, grid_axes> cells{};
  std::vector<Subarray> list{};  ///< in the order of their cells, with those of axis 0 the fastest
};

/// An array, as a pass addresses it.
struct Addressing {
  Strides strides{};
  int reals = 0;                                    ///< in an element; zero if the pass has no such array
  std::shared_ptr<const SubarrayGrid> subarrays{};  ///< null if it is whole
  double remote_share = 0;                          ///< of its points, which lie on other GPUs
};

enum Role : int { source, target, multiplier, roles };

/// The Fourier matrix is symmetric, so a transform's steps in reverse order are a transform too.
enum class Flow {
  onward,
  reversed,
  there_and_back,  ///< a convolution: onward, times a multiplier, and reversed
};

/// The cosine and sine transforms that a real pass can be. In reverse, type 2 is type 3.
enum class RealToReal { cosine_1, sine_1, cosine_2, sine_2 };

/// The modes of an axis that pruning drops.
struct Gap {
  Index start = 0;
  Index length = 0;
  bool is_closed = false;  ///< there are modes after it, which move up
};

struct PassProblem {
  int real_bytes = 4;
  Flow flow = Flow::onward;
  Direction direction = Direction::forward;
  std::array<Addressing, roles> arrays{};

  ByDimension<Index> extents{};
  int split_axis = 0;
  Index first_factor = 1;  ///< P, even where pruning has changed its extent

  /// The one or two dimensions that it transforms. Like the next two lists, it has the fastest first.
  std::vector<int> spans{};
  /// Those that together count the batch columns: neighbouring lines that a tile transforms side by side.
  std::vector<int> columns{};
  std::vector<int> loops{};

  /// The span along which one side is real. The first butterflies then keep only frequencies up to half of
  /// their radix, and the rest of the tile's spectrum is the mirror image of what follows from those.
  int halved = none;
  std::optional<RealToReal> real_to_real{};
  /// Its one span has a prime factor that is too large for a butterfly.
  bool needs_bluestein = false;

  ByDimension<Gap> gaps{};     ///< of the spans that complete an axis
  Coordinates support{};       ///< by axis, of the padded axes that its spans begin; otherwise 0
  Index four_step_length = 0;  ///< see `FourStepTwiddle`
  bool scales = false;
  /// Makes a convolution a PME solve. With no multiplier, the pass computes the influence function.
  std::optional<Influence> solve{};

  [[nodiscard]] int axis_of(int dimension) const { return dimension == rest ? split_axis : dimension; }
  [[nodiscard]] Index element_bytes(Role role) const { return Index{arrays[role].reals} * real_bytes; }
  /// The points along an axis of the grid, which may be split.
  [[nodiscard]] Index axis_length(int axis) const {
    return extents[axis] * (axis == split_axis ? extents[rest] : 1);
  }
  /// Whether its fastest span is contiguous in the source.
  [[nodiscard]] bool has_rows() const {
    return arrays[source].strides[spans[0]].bytes == element_bytes(source);
  }
  [[nodiscard]] bool pads() const { return support != Coordinates{}; }
  [[nodiscard]] bool sums() const { return solve && solve->sums; }

  /// Whether it transforms P, and so needs the twiddle factors that lead to Q.
  [[nodiscard]] bool has_split_twiddles() const {
    return std::ranges::count(spans, split_axis) > 0 && extents[rest] > 1;
  }

  [[nodiscard]] Index count(const std::vector<int>& of_dimensions) const {
    Index product = 1;
    for (const int dimension : of_dimensions) product *= extents[dimension];
    return product;
  }

  /// The length of a span's Fourier transform.
  [[nodiscard]] Index length(int span) const {
    if (real_to_real == RealToReal::cosine_1) return 2 * (extents[span] - 1);
    return real_to_real == RealToReal::sine_1 ? 2 * (extents[span] + 1) : extents[span];
  }

  /// The size of all of its points, as complex numbers.
  [[nodiscard]] Index bytes() const {
    Index points = count(columns) * count(loops);
    for (const int span : spans) points *= span == halved ? length(span) / 2 + 1 : length(span);
    return points * 2 * real_bytes;
  }
};

}  // namespace hyfft::fft
