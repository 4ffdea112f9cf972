// Spreading on one tile, for the host and the GPU alike. A tile takes its own atoms and those that cross into
// it from the tiles below, and keeps what falls on its own points. So each point of the array is stored once,
// and needs neither clearing nor atomics. The tile's sums are in fixed point, where their order does not
// matter.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/pme/bins.hpp"
#include "kernels/pme/splines.hpp"

namespace hyfft::pme {

/// Along each axis, a bin that reaches a tile is the tile's own and does not cross, or is its own and
/// crosses, or crosses from the tile before.
constexpr int reaching_bins = 27;

struct ReachingBin {
  Bin bin;
  std::int8_t shifts[grid_axes];  ///< from its tile's points to those of the tile that it reaches
};

template <class Real>
HYFFT_ANYWHERE ReachingBin find_reaching_bin(const Mesh& mesh, const Bins<Real>& bins, const MeshTile& tile,
                                             int number) {
  ReachingBin reaching{};
  Index source = 0;
  int crossings = 0;
  HYFFT_UNROLL(grid_axes)
  for (int i = 0; i < grid_axes; ++i) {
    const MeshAxis& axis = mesh.axes[i];
    const int way = (i == 0 ? number / 9 : number / (i == 1 ? 3 : 1)) % 3;
    const int from = way == 2 ? axis.tile_before(tile.numbers[i]) : tile.numbers[i];
    reaching.shifts[i] = static_cast<std::int8_t>(way == 2 ? -axis.extent_of(from) : 0);
    source = source * axis.tiles + from;
    crossings = 2 * crossings + (way > 0 ? 1 : 0);
  }
  reaching.bin = bins.list[source * bins_per_tile + crossings];
  return reaching;
}

/// The unit of a tile's sums follows its largest charge, and no order of the atoms changes it. A term is the
/// `product` of a charge and three weights, all of them integers.
template <class Real>
class FixedPoint {
  static constexpr bool is_single = sizeof(Real) == sizeof(float);

 public:
  using Integer = std::conditional_t<is_single, std::int32_t, std::int64_t>;

  static constexpr int least_exponent = -2000;
  static constexpr int infinite_exponent = 2000;

  /// The power of two that the magnitude is just below.
  static HYFFT_ANYWHERE int exponent_of(Real magnitude) {
    if (magnitude == 0) return least_exponent;
    return std::isfinite(magnitude) ? std::ilogb(magnitude) + 1 : infinite_exponent;
  }

  /// Any sum of that many atoms fits into 64 bits. In single precision, usual ones fit into 31.
  HYFFT_ANYWHERE FixedPoint(int largest_exponent, unsigned atoms)
      : is_finite_(largest_exponent != infinite_exponent),
        power_((is_single ? 28 : 59 - std::ilogb(atoms + 1.0)) - largest_exponent),
        unit_(is_finite_ ? std::ldexp(Real{1}, -power_) : static_cast<Real>(NAN)) {}

  /// If not, all sums are NaN. The host must then convert no charge, whereas a GPU's conversion saturates.
  [[nodiscard]] HYFFT_ANYWHERE bool is_finite() const { return is_finite_; }

  /// A weight is held as half of its value, which leaves room for the sign. The charge makes up for that.
  [[nodiscard]] HYFFT_ANYWHERE Integer from_charge(Real charge) const {
    return static_cast<Integer>(std::ldexp(charge, power_ + grid_axes));
  }
  static HYFFT_ANYWHERE Integer from_weight(Real weight) {
    return static_cast<Integer>(weight * Real{is_single ? 0x1p31 : 0x1p63});
  }
  /// It rounds to nearest. Rounding down would give all atoms a small charge of one sign, and those add up.
  static HYFFT_ANYWHERE Integer product(Integer value, Integer weight) {
#ifdef __CUDA_ARCH__
    if constexpr (is_single) {  // one instruction, where nvcc would make four of the line below
      Integer high = 0;
      asm("{ .reg .s32 low; mad.lo.cc.s32 low, %1, %2, 0x80000000; madc.hi.s32 %0, %1, %2, 0; }"
          : "=r"(high)
          : "r"(value), "r"(weight));
      return high;
    }
#endif
    constexpr int bits = 8 * sizeof(Integer);
    return static_cast<Integer>((Wide{value} * weight + (Wide{1} << (bits - 1))) >> bits);
  }

  template <class Sum>
  [[nodiscard]] HYFFT_ANYWHERE Real to_charge(Sum sum) const {
    return static_cast<Real>(sum) * unit_;
  }

 private:
  using Wide = std::conditional_t<is_single, std::int64_t, __int128_t>;

  bool is_finite_;
  int power_;
  Real unit_;
};

/// The place of a point among a tile's sums is the sum of this over the axes. Any 4 x 4 points of a plane
/// then lie in 16 different banks of a GPU's shared memory, and aligned fours of a row lie side by side.
HYFFT_ANYWHERE constexpr int sum_place(int axis, int point) {
  if (axis == 0) return point * 512;
  return axis == 1 ? point % 4 * 4 + point / 4 * 128 : point % 4 + point / 4 * 32;
}

/// Each point has a second place this much further on, in the other 16 banks.
constexpr int to_second_place = 16;
constexpr int sum_places = 2 * tile_points;

/// Hides from nvcc how an address in shared memory came about. It would compute it again for each use.
template <class Sum>
HYFFT_ANYWHERE Sum* computed_once(Sum* sum) {
#ifdef __CUDA_ARCH__
  auto address = static_cast<unsigned>(__cvta_generic_to_shared(sum));
  asm("" : "+r"(address));
  return static_cast<Sum*>(__cvta_shared_to_generic(address));
#else
  return sum;
#endif
}

/// The part of an atom's stencil that falls on a tile's sums.
template <class Real, int Order>
class ClippedStencil {
  using Fixed = FixedPoint<Real>;
  using Integer = typename Fixed::Integer;

 public:
  /// Each of the 16 values of `lane` takes the points of a plane in another order. Lanes that differ so have
  /// no bank conflicts within the stencil's whole fours.
  HYFFT_ANYWHERE ClippedStencil(const BinnedAtom<Real>& atom, const std::int8_t* shifts, unsigned lane)
      : first_plane_(atom.point(0) + shifts[0]),
        x_fraction_(atom.fraction(0)),
        y_(atom, 1, shifts[1], lane / 4),
        z_(atom, 2, shifts[2], lane) {}

  /// Calls `add(sum, term)` for each point in the first `planes`, with the address of its sum among `sums`.
  template <class Sum, class Add>
  HYFFT_ANYWHERE void spread(Integer charge, unsigned planes, Sum* sums, const Add& add) const {
    const Spline<Real, Order> x(x_fraction_);
    Sum* in_first_plane[Order][Order];
    HYFFT_UNROLL(Order)
    for (int j = 0; j < Order; ++j) {
      Sum* row = computed_once(sums + sum_place(0, first_plane_) + y_.places[j]);
      HYFFT_UNROLL(Order)
      for (int k = 0; k < Order; ++k) in_first_plane[j][k] = computed_once(row + z_.places[k]);
    }
    HYFFT_UNROLL(unrolled_planes<Order>)
    for (int i = 0; i < Order; ++i) {
      if (const auto plane = static_cast<unsigned>(first_plane_ + i); plane >= planes) continue;
      const Integer in_plane = Fixed::product(charge, Fixed::from_weight(x.weights[i]));
      HYFFT_UNROLL(Order)
      for (int j = 0; j < Order; ++j) {
        const Integer in_row = Fixed::product(in_plane, y_.weights[j]);
        HYFFT_UNROLL(Order)
        for (int k = 0; k < Order; ++k)
          add(in_first_plane[j][k] + sum_place(0, i), Fixed::product(in_row, z_.weights[k]));
      }
    }
  }

 private:
  /// A point beyond the tile's sums has a weight of zero, and stands for the one that is a tile's side away.
  struct Line {
    Integer weights[Order];
    int places[Order];

    /// Each whole four of points is rotated, so that it starts with the one that equals `phase` modulo four.
    HYFFT_ANYWHERE Line(const BinnedAtom<Real>& atom, int axis, int shift, unsigned phase) {
      const Spline<Real, Order> spline(atom.fraction(axis));
      const auto first = static_cast<unsigned>(atom.point(axis) + shift);
      const unsigned rotation = phase - first;
      const auto set = [&](int i, Real weight, unsigned in_four, unsigned point_of_four) {
        weights[i] = Fixed::from_weight(point_of_four < tile_side ? weight : 0);
        places[i] = in_four * sum_place(axis, 1) + (point_of_four & 12U) * (sum_place(axis, 4) / 4);
      };
      HYFFT_UNROLL(Order)
      for (int i = 0; i < Order; ++i) {
        if (i >= Order / 4 * 4) {
          set(i, spline.weights[i], (first + i) % 4, first + i);
          continue;
        }
        const Real* four = spline.weights + i / 4 * 4;
        const auto turned_once = [&](int j) {
          return (rotation & 1U) != 0 ? four[(j + 1) % 4] : four[j % 4];
        };
        const unsigned in_four = (phase + i) % 4;
        set(i, (rotation & 2U) != 0 ? turned_once(i + 2) : turned_once(i), in_four,
            first + (i / 4 * 4 + 3 - in_four));
      }
    }
  };

  int first_plane_;
  Real x_fraction_;
  Line y_;
  Line z_;
};

}  // namespace hyfft::pme
