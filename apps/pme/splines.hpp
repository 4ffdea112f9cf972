// Spreads one atom's charge and gathers its force, with cardinal B-splines. The host and the GPU run this
// same code.
#pragma once

#include <hyfft/types.hpp>
#include <type_traits>

#include "apps/common/anywhere.hpp"

namespace app {

constexpr int lowest_order = 4;
constexpr int highest_order = 8;

/// Calls `visitor` with the order as a constant, so that loops unroll and weights stay in registers.
template <int Order = lowest_order, class Visitor>
void with_order(int order, Visitor visitor) {
  if (order == Order) {
    visitor(std::integral_constant<int, Order>{});
  } else if constexpr (Order < highest_order) {
    with_order<Order + 1>(order, visitor);
  }
}

/// An atom reaches `order` points along each axis, upwards from the point just below it. Compared with a
/// centred stencil, that shifts the whole grid by whole points, which changes no energy or force, and puts
/// all ghost cells beyond the upper ends of an array.
template <class Real>
struct Atom {
  hyfft::Index offset;  ///< of that point, in its part's array
  Real fraction[3];     ///< of the way to the next point
  Real charge;
};

template <class Real>
struct Force {
  Real components[3];
};

/// The strides of a part's array, whose last axis is contiguous, and its orientation in space.
template <class Real>
struct Mesh {
  hyfft::Index plane_stride;
  hyfft::Index row_stride;
  Real points_per_length[3][3];  ///< for each axis, the gradient of the index along it
};

template <class Real, int Order>
struct Spline {
  Real weights[Order]{1};
  Real slopes[Order]{};  ///< their derivatives by the fraction

  APP_ANYWHERE explicit Spline(Real fraction) {
    for (int order = 2; order < Order; ++order) raise_to(order, fraction);
    for (int i = 0; i < Order; ++i) slopes[i] = below(i) - weights[i];
    raise_to(Order, fraction);
  }

 private:
  [[nodiscard]] APP_ANYWHERE Real below(int i) const { return i == 0 ? 0 : weights[i - 1]; }

  // The recursion of Cox and de Boor.
  APP_ANYWHERE void raise_to(int order, Real fraction) {
    const Real scale = Real{1} / static_cast<Real>(order - 1);
    for (int i = order - 1; i >= 0; --i) {
      weights[i] = scale * ((fraction + static_cast<Real>(order - 1 - i)) * below(i) +
                            (static_cast<Real>(i + 1) - fraction) * weights[i]);
    }
  }
};

/// The points that an atom reaches, in `Order` z planes across the last axis. On a GPU, neighbouring threads
/// take neighbouring z planes, and so touch neighbouring addresses.
template <class Real, int Order>
class Stencil {
 public:
  APP_ANYWHERE Stencil(const Atom<Real>& atom, const Mesh<Real>& mesh)
      : atom_(atom), mesh_(mesh), x_(atom.fraction[0]), y_(atom.fraction[1]), z_(atom.fraction[2]) {}

  /// Calls `add(point, charge)` for each point of a z plane.
  template <class Add>
  APP_ANYWHERE void spread(int z_plane, Real* grid, Add add) const {
    const Real charge = atom_.charge * pick(z_.weights, z_plane);
    for (int x = 0; x < Order; ++x) {
      for (int y = 0; y < Order; ++y)
        add(grid + offset(x, y, z_plane), charge * x_.weights[x] * y_.weights[y]);
    }
  }

  /// Adds a z plane's share of the atom's force.
  APP_ANYWHERE void gather(int z_plane, const Real* potential, Force<Real>& force) const {
    Real value = 0;
    Real along_x = 0;
    Real along_y = 0;
    for (int x = 0; x < Order; ++x) {
      for (int y = 0; y < Order; ++y) {
        const Real here = potential[offset(x, y, z_plane)];
        value += here * x_.weights[x] * y_.weights[y];
        along_x += here * x_.slopes[x] * y_.weights[y];
        along_y += here * x_.weights[x] * y_.slopes[y];
      }
    }
    const Real weight = pick(z_.weights, z_plane);
    const Real gradient[3]{along_x * weight, along_y * weight, value * pick(z_.slopes, z_plane)};
    for (int axis = 0; axis < 3; ++axis) {
      for (int i = 0; i < 3; ++i)
        force.components[i] -= atom_.charge * gradient[axis] * mesh_.points_per_length[axis][i];
    }
  }

 private:
  // Returns `values[index]` without indexing by a variable, which would move the stencil out of a GPU's
  // registers.
  static APP_ANYWHERE Real pick(const Real (&values)[Order], int index) {
    Real value = 0;
    for (int i = 0; i < Order; ++i) value += static_cast<Real>(i == index) * values[i];
    return value;
  }

  [[nodiscard]] APP_ANYWHERE hyfft::Index offset(int x, int y, int z) const {
    return atom_.offset + x * mesh_.plane_stride + y * mesh_.row_stride + z;
  }

  Atom<Real> atom_;
  Mesh<Real> mesh_;
  Spline<Real, Order> x_;
  Spline<Real, Order> y_;
  Spline<Real, Order> z_;
};

}  // namespace app
