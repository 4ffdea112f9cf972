// Gathering one atom's force, for the host and the GPU alike.
#pragma once

#include <cmath>

#include "kernels/pme/bins.hpp"
#include "kernels/pme/splines.hpp"

namespace hyfft::pme {

template <class Real, int Order>
class ForceGatherer {
 public:
  ForceGatherer(const MeshShape& shape, const Operands& operands)
      : mesh(shape),
        bins(shape, operands.atoms.bins),
        potentials(operands.loads[0].as<const Real>()),
        forces_(operands.atoms.forces),
        fault_(&operands.atoms.faults->of_result) {
    const auto* cell = operands.cell.as<const ReciprocalCell>();
    if constexpr (std::is_same_v<Real, float>) {
      inverse_ = &cell->inverse_in_single;
    } else {
      inverse_ = &cell->inverse;
    }
  }

  /// Gives the results of the atom at that place in the bins. `potential_at(i, j, k)` is the potential at a
  /// point of its stencil.
  template <class Load>
  HYFFT_ANYWHERE void gather(unsigned place, const BinnedAtom<Real>& atom, const Load& potential_at) const {
    const unsigned number = bins.numbers[place];
    const Spline<Real, Order> x(atom.fraction(0));
    const Spline<Real, Order> y(atom.fraction(1));
    const Spline<Real, Order> z(atom.fraction(2));
    Interpolated all{};
    HYFFT_UNROLL(unrolled_planes<Order>)
    for (int i = 0; i < Order; ++i) {
      Interpolated plane{};
      HYFFT_UNROLL(Order)
      for (int j = 0; j < Order; ++j) {
        Real value = 0;
        Real slope = 0;
        HYFFT_UNROLL(Order)
        for (int k = 0; k < Order; ++k) {
          const Real potential = potential_at(i, j, k);
          value += potential * z.weights[k];
          slope += potential * z.slopes[k];
        }
        plane.value += value * y.weights[j];
        plane.gradient[1] += value * y.slopes[j];
        plane.gradient[2] += slope * y.weights[j];
      }
      all.value += plane.value * x.weights[i];
      all.gradient[0] += plane.value * x.slopes[i];
      all.gradient[1] += plane.gradient[1] * x.weights[i];
      all.gradient[2] += plane.gradient[2] * x.weights[i];
    }
    give_results(number, atom.charge, all);
  }

  /// The same, straight from the array.
  HYFFT_ANYWHERE void gather_from_array(unsigned place, const MeshTile& tile) const {
    const BinnedAtom<Real> atom = bins.atoms[place];
    const auto offset = [&](int axis, int i) {
      return mesh.axes[axis].offset_of(tile.lower[axis] + atom.point(axis) + i);
    };
    gather(place, atom,
           [&](int i, int j, int k) { return potentials[offset(0, i) + offset(1, j) + offset(2, k)]; });
  }

  Mesh mesh;
  Bins<Real> bins;
  const Real* potentials;

 private:
  struct Interpolated {
    Real value;
    Real gradient[grid_axes];  ///< by the grid's indices
  };

  HYFFT_ANYWHERE void give_results(unsigned atom, Real charge, const Interpolated& potential) const {
    Real force[3]{};
    bool is_finite = std::isfinite(potential.value);
    for (int component = 0; component < 3; ++component) {
      for (int axis = 0; axis < grid_axes; ++axis) {
        force[component] -= potential.gradient[axis] * static_cast<Real>(mesh.axes[axis].size) *
                            inverse_->rows[axis][component];
      }
      force[component] *= charge;
      is_finite = is_finite && std::isfinite(force[component]);
    }
    if (forces_.reals.data != nullptr) give(forces_.reals, atom, force);
    const bool fits = forces_.fixed_point.data == nullptr || give_in_fixed_point(atom, force);
    if (forces_.potentials.data != nullptr)
      static_cast<Real*>(forces_.potentials.data)[atom * forces_.potentials.stride] = potential.value;
    if (!is_finite || !fits) report(*fault_, is_finite ? AtomFault::fixed_point : AtomFault::result, atom);
  }

  // Fixed point has no NaN. What stands for one stays huge when several `Pme`s add it to the same array.
  [[nodiscard]] HYFFT_ANYWHERE bool give_in_fixed_point(unsigned atom, const Real (&force)[3]) const {
    constexpr long long not_a_number = 5LL << 60;
    unsigned long long words[3];  // the type that CUDA adds atomically
    bool fits = true;
    for (int component = 0; component < 3; ++component) {
      const Real scaled = force[component] * static_cast<Real>(forces_.fixed_point_scale);
      const bool is_in_range = std::abs(scaled) < Real{0x1p62};
      words[component] = is_in_range ? std::llrint(scaled) : not_a_number;
      fits = fits && is_in_range;
    }
    give(forces_.fixed_point, atom, words);
    return fits;
  }

  template <class Given, class T>
  HYFFT_ANYWHERE void give(const Vectors<Given>& vectors, unsigned atom, const T (&force)[3]) const {
    T* to = reinterpret_cast<T*>(vectors.data) + atom * vectors.stride;
    for (int component = 0; component < 3; ++component, to += vectors.component_stride) {
      if (forces_.adds) {
        add(to, force[component]);
      } else {
        *to = force[component];
      }
    }
  }

  /// On a GPU, the caller's other kernels may add meanwhile.
  template <class T>
  static HYFFT_ANYWHERE void add(T* sum, T term) {
#ifdef __CUDA_ARCH__
    atomicAdd(sum, term);
#else
    *sum += term;
#endif
  }

  Forces<void> forces_;
  const InverseCell<Real>* inverse_ = nullptr;
  AtomFault* fault_;
};

}  // namespace hyfft::pme
