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

  /// If not, nothing may be spread, and all sums are NaN.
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

/// The place of a point among a tile's sums is the sum of this over the axes. The points of any box of
/// 2 x 4 x 4 then lie in different banks of a GPU's shared memory, and aligned fours of a row lie side by
/// side.
HYFFT_ANYWHERE constexpr int sum_place(int axis, int point) {
  if (axis == 0) return point % 2 * 16 + point / 2 * 512;
  return axis == 1 ? point % 4 * 4 + point / 4 * 128 : point % 4 + point / 4 * 32;
}

struct TilePoint {
  int x, y, z;
};

/// The inverse of `sum_place`: the point whose sum has the place `4 * four`.
HYFFT_ANYWHERE constexpr TilePoint point_of_four(int four) {
  return {four / 4 % 2 + four / 128 * 2, four % 4 + four / 32 % 4 * 4, four / 8 % 4 * 4};
}

/// An atom's stencil along one axis, within a tile. A point beyond the tile's sums has a weight of zero, and
/// stands for the one that is a tile's side away.
template <class Real, int Order>
struct ClippedSpline {
  typename FixedPoint<Real>::Integer weights[Order];
  int places[Order];

  /// The points are rotated so that they start with one that equals `phase` modulo four. If each lane of a
  /// warp has phases of its own, stencils of order 4 or 8 have no bank conflict at all.
  HYFFT_ANYWHERE ClippedSpline(const BinnedAtom<Real>& atom, int axis, int shift, int phase) {
    const Spline<Real, Order> spline(atom.fraction(axis));
    const int first = atom.point(axis) + shift;
    const unsigned rotation = static_cast<unsigned>(phase - first) % 4;
    Real turned_once[Order];
    HYFFT_UNROLL(Order)
    for (int i = 0; i < Order; ++i)
      turned_once[i] = rotation % 2 == 1 ? spline.weights[(i + 1) % Order] : spline.weights[i];
    HYFFT_UNROLL(Order)
    for (int i = 0; i < Order; ++i) {
      const unsigned point = first + (i + rotation) % Order;
      const Real weight = rotation >= 2 ? turned_once[(i + 2) % Order] : turned_once[i];
      weights[i] = point < tile_side ? FixedPoint<Real>::from_weight(weight) : 0;
      places[i] = sum_place(axis, static_cast<int>(point % tile_side));
    }
  }
};

/// Calls `add(sum, term)` for each point of a stencil, with the address of its sum among `sums`.
template <class Real, int Order, class Sum, class Add>
HYFFT_ANYWHERE void spread_stencil(typename FixedPoint<Real>::Integer charge,
                                   const ClippedSpline<Real, Order>& x, const ClippedSpline<Real, Order>& y,
                                   const ClippedSpline<Real, Order>& z, Sum* sums, const Add& add) {
  using Fixed = FixedPoint<Real>;
  HYFFT_UNROLL(unrolled_planes<Order>)
  for (int i = 0; i < Order; ++i) {
    HYFFT_UNROLL(Order)
    for (int j = 0; j < Order; ++j) {
      Sum* row = sums + x.places[i] + y.places[j];
      const auto in_row = Fixed::product(Fixed::product(charge, x.weights[i]), y.weights[j]);
      HYFFT_UNROLL(Order)
      for (int k = 0; k < Order; ++k) add(row + z.places[k], Fixed::product(in_row, z.weights[k]));
    }
  }
}

}  // namespace hyfft::pme
