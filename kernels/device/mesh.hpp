// What the kernels that spread charges and gather forces are given: a part's array of the PME grid, and its
// atoms.
#pragma once

#include <algorithm>
#include <cstdint>
#include <hyfft/atoms.hpp>

#include "kernels/device/shape.hpp"

namespace hyfft {

/// An atom's stencil has `order` points along each axis, upwards from the point just below the atom. Compared
/// with a centred stencil, that shifts the whole grid by whole points, which changes no energy or force.
struct MeshShape {
  Element element = Element::real32;
  int order = 4;
  Index3 size{};  ///< of the whole grid
  Index stray = 0;
  Index most_atoms = 0;
  Box owned{};

  /// The points at which a stencil may start. The box may reach beyond the grid.
  [[nodiscard]] Box starts() const {
    Box box = owned;
    for (int axis = 0; axis < grid_axes && owned.volume() > 0; ++axis) {
      const Index others = size[axis] - owned.extents()[axis];
      box.lower[axis] -= std::min(stray, others / 2);
      box.upper[axis] += std::min(stray, others - others / 2);
    }
    return box;
  }

  /// The array's box, with its ghost cells. An axis that the part owns whole has none, and stencils wrap.
  [[nodiscard]] Box stored() const {
    Box box = starts();
    for (int axis = 0; axis < grid_axes && owned.volume() > 0; ++axis) {
      if (owned.extents()[axis] < size[axis]) box.upper[axis] += order - 1;
    }
    return box;
  }

  /// Rows are padded to whole sectors of a GPU's memory, and spreading may write to the padding.
  [[nodiscard]] Index3 strides() const {
    constexpr Index row_unit = 8;
    const Index3 extents = stored().extents();
    const Index row = round_up(std::max<Index>(extents[2], 1), row_unit);
    return {std::max<Index>(extents[1], 1) * row, row, 1};
  }
};

/// What a device has found wrong with one atom, if anything.
struct alignas(8) AtomFault {
  enum Kind : std::uint32_t { none, position, charge, stray, result, fixed_point };

  Kind kind = none;
  std::uint32_t atom = 0;
};

/// It lies in pinned memory, where the host can look at it with no wait. A bad input spoils the results of
/// all atoms, so it has a place of its own.
struct AtomFaults {
  AtomFault of_input{};
  AtomFault of_result{};
};

struct AtomOperands {
  Atoms<void> atoms{};
  Forces<void> forces{};
  std::byte* bins = nullptr;  ///< the memory of `pme::Bins`, which holds zeros before its first use
  AtomFaults* faults = nullptr;
};

}  // namespace hyfft
