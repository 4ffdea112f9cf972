// PME's solve at one mode, for the host and the GPU alike. It serves the steps that hyfft's own FFT does not
// do.
#pragma once

#include <vector>

#include "kernels/elementwise/pointwise.hpp"
#include "kernels/pme/influence.hpp"

namespace hyfft::pme {

/// See `SolveShape`.
template <class Real>
class Solver {
 public:
  /// The modes of the three axes, one axis after another. The device needs a copy of them.
  static std::vector<Mode<Real>> modes_of(const SolveShape& shape) {
    std::vector<Mode<Real>> modes;
    for (int axis = 0; axis < grid_axes; ++axis) {
      for (const std::complex<double> mode : list_modes(shape.influence, axis, shape.modes.extent(axis)))
        modes.push_back({static_cast<Real>(mode.real()), static_cast<Real>(mode.imag())});
    }
    return modes;
  }

  Solver(const SolveShape& shape, const Mode<Real>* modes)
      : walk(nest_of(shape.modes, {1}, dense_strides(shape.modes, shape.order)), 1, 2),
        sums(shape.influence.sums),
        is_tabulated_(shape.influence.order == 0),
        interaction_(shape.influence.interaction),
        modes_{modes, modes + shape.modes.extent(0), modes + shape.modes.extent(0) + shape.modes.extent(1)} {}

  /// Returns the frame of its moments.
  const Frame* bind(const Operands& operands) {
    const Geometry& geometry = operands.cell.as<const ReciprocalCell>()->by_line_axis[0];
    lattice_ = geometry.lattice<Real>();
    table_ = operands.loads[0].as<const Real>();
    spectrum_ = operands.stores[0].as<Complex>();
    return &geometry.frame;
  }

  HYFFT_ANYWHERE void operator()(Index number, Moments& moments) const {
    const Walk::Point point = walk.at(number);  // whose `load` is the index along axis 0
    const Mode<Real> mode = modes_[0][point.load];
    ModeLine<Real> line(*lattice_, modes_[1][point.row], modes_[2][point.column]);
    const auto vector = line.at(mode);
    const Complex charge = spectrum_[point.store];
    Real influence = 0;
    if (interaction_ == Interaction::dispersion) {
      const auto dispersion = line.dispersion(mode, vector);
      influence = dispersion.influence;
      if (sums) line.count(vector, dispersion, charge.re, charge.im);
    } else {
      influence = is_tabulated_ ? table_[point.store] : line.influence(mode, vector);
      if (sums) line.count(vector, influence, charge.re, charge.im);
    }
    spectrum_[point.store] = {influence * charge.re, influence * charge.im};
    if (sums) moments = moments + line.moments();
  }

  Walk walk;
  bool sums;

 private:
  struct alignas(2 * sizeof(Real)) Complex {
    Real re;
    Real im;
  };

  bool is_tabulated_;
  Interaction interaction_;
  const Mode<Real>* modes_[grid_axes];
  const Lattice<Real>* lattice_ = nullptr;
  const Real* table_ = nullptr;
  Complex* spectrum_ = nullptr;
};

}  // namespace hyfft::pme
