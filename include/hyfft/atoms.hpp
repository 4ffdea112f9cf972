// Descriptions of the caller's own arrays of atoms, as `Pme` takes them. Strides count elements. They are
// positive, and zero stands for the default.
#pragma once

#include <cstdint>
#include <hyfft/types.hpp>

namespace hyfft {

/// Component c of atom i is `data[i * stride + c * component_stride]`. So `{data}` is packed, `{data, 4}` is
/// an array of `float4`, and `{data, 1, plane}` has a plane for each component.
template <class T>
struct Vectors {
  T* data = nullptr;
  Index stride = 3;
  Index component_stride = 1;
};

/// The value of atom i is `data[i * stride]`.
template <class T>
struct Scalars {
  T* data = nullptr;
  Index stride = 1;
};

/// One part's atoms, in the memory of its device. They may be in any order, and in any periodic image of the
/// cell.
template <class Real>
struct Atoms {
  Index count = 0;
  Vectors<const Real> positions{};
  Scalars<const Real> charges{};  ///< for dispersion, the square root of each atom's C6
};

/// Where the results for one part's atoms go. An array that is null is not wanted.
template <class Real>
struct Forces {
  Vectors<Real> reals{};
  /// The forces are added to what their arrays hold. A GPU adds atomically, so that kernels on other streams
  /// may add to the same arrays meanwhile.
  bool adds = false;
  Vectors<std::int64_t> fixed_point{};
  double fixed_point_scale = 0x1p32;  ///< what a force is multiplied by before it is rounded
  Scalars<Real> potentials{};         ///< the energy's derivative by each charge; never added
};

}  // namespace hyfft
