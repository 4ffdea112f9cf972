// What the kernels of a PME solve are given: a table for each axis, and the cell in their own terms.
#pragma once

#include <complex>
#include <hyfft/types.hpp>
#include <type_traits>
#include <vector>

#include "kernels/device/kernel.hpp"
#include "kernels/device/shape.hpp"
#include "kernels/math/pme_line.hpp"

namespace hyfft::pme {

/// The `Mode`s of a tile along one axis, as complex numbers. Index n / 2 stands for -n / 2.
std::vector<std::complex<double>> list_modes(const Influence& influence, int axis, Index count);

/// The directions of a lattice's x, y and z in the caller's frame.
struct Frame {
  double directions[3][3] = {};

  /// Stores the seven numbers of a `PmeSums`.
  HYFFT_ANYWHERE void sum_up(const Moments& moments, double* sums) const {
    constexpr int rows[] = {0, 1, 2, 0, 0, 1};
    constexpr int columns[] = {0, 1, 2, 1, 2, 2};
    const double energy = sums[0] = moments.values[0];
    for (int to = 0; to < 6; ++to) {
      double virial = to < 3 ? energy : 0;
      for (int from = 0; from < 6; ++from) {
        const double* a = directions[rows[from]];
        const double* b = directions[columns[from]];
        virial -= (from < 3 ? 1 : 2) * moments.values[1 + from] *
                  (a[rows[to]] * b[columns[to]] + b[rows[to]] * a[columns[to]]);
      }
      sums[1 + to] = virial;
    }
  }
};

/// What the blocks of a launch have left to be added up.
struct PartialSums {
  const Moments* of_blocks = nullptr;
  unsigned blocks = 0;
  const Frame* frame = nullptr;
};

struct Geometry {
  Lattice<float> in_single{};
  Lattice<double> in_double{};
  Frame frame{};

  template <class Real>
  [[nodiscard]] const Lattice<Real>* lattice() const {
    if constexpr (std::is_same_v<Real, float>) {
      return &in_single;
    } else {
      return &in_double;
    }
  }
};

/// Row i times a position is its fractional coordinate along axis i.
template <class Real>
struct InverseCell {
  Real rows[3][3] = {};
};

/// All that PME's kernels need of an `Ewald`. It lies in the memory of their device, because a CUDA graph
/// would keep an argument's value for ever.
struct ReciprocalCell {
  Geometry by_line_axis[2] = {};  ///< for lines of modes along axis 0, and along axis 1
  InverseCell<double> inverse{};
  InverseCell<float> inverse_in_single{};
};

ReciprocalCell reciprocal_cell_of(const Ewald& ewald, Interaction interaction = Interaction::coulomb);

/// Stores `cell` at its store. A launch on a GPU takes the value along, so it may change at once.
class CellWriter : public Kernel {
 public:
  ReciprocalCell cell;
};

/// Throws unless the edges are finite, and do not lie in a plane. The error calls the cell `name`.
void check_cell(const std::array<std::array<double, 3>, 3>& cell, const char* name);

/// Throws unless a grid of that size and element can be solved with those values.
void check_ewald(const Ewald& ewald, const Index3& size, Element element, Interaction interaction);

}  // namespace hyfft::pme
