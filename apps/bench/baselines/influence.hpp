// The PME solve that the baselines of --op pme do between their transforms. As in a tuned molecular dynamics
// code, the influence function is computed from the cell, with only a small table for each axis.
#pragma once

#include <cmath>
#include <vector>

#include "apps/bench/baselines/harness.hpp"
#include "apps/common/anywhere.hpp"
#include "apps/common/cell.hpp"

namespace app {

/// The energy, then the virial.
constexpr int sum_count = 7;

template <class Real>
struct alignas(2 * sizeof(Real)) AxisMode {
  Real frequency;
  Real factor;  ///< 1 over the squared modulus of a spline of order 4
};

/// Lists all modes of the first axis, then those of the second and of the third.
template <class Real>
std::vector<AxisMode<Real>> list_axis_modes(const Baseline& baseline) {
  std::vector<AxisMode<Real>> modes;
  for (const hyfft::Index points : baseline.size) {
    for (hyfft::Index i = 0; i < points; ++i) {
      const double modulus =
          (2 + std::cos(2 * M_PI * static_cast<double>(i) / static_cast<double>(points))) / 3;
      modes.push_back(
          {static_cast<Real>(2 * i > points ? i - points : i), static_cast<Real>(1 / (modulus * modulus))});
    }
  }
  return modes;
}

template <class Real>
class BaselineInfluence {
 public:
  /// `modes` is the result of `list_axis_modes`, in the memory of the device on which `solve` will run.
  BaselineInfluence(const Baseline& baseline, const AxisMode<Real>* modes)
      : modes_{modes, modes + baseline.size[0], modes + baseline.size[0] + baseline.size[1]},
        last_size_(static_cast<unsigned>(baseline.size[2])) {
    const hyfft::Ewald& ewald = baseline.pme.value().ewald;
    const Cell reciprocal = reciprocal_of(ewald.cell);
    for (int axis = 0; axis < 3; ++axis) {
      for (int i = 0; i < 3; ++i) reciprocal_[axis][i] = static_cast<Real>(reciprocal[axis][i]);
    }
    decay_ = static_cast<Real>(M_PI * M_PI / (ewald.alpha * ewald.alpha));
    scale_ = static_cast<Real>(ewald.coulomb / (M_PI * volume_of(ewald.cell)));
  }

  /// Multiplies a mode of the half spectrum, given as two reals, and adds its share to `sums`.
  template <bool Sums, class Sum>
  APP_ANYWHERE void solve(unsigned x, unsigned y, unsigned z, Real* mode, Sum* sums) const {
    const AxisMode<Real> a = modes_[0][x];
    const AxisMode<Real> b = modes_[1][y];
    const AxisMode<Real> c = modes_[2][z];
    Real m[3];
    for (int i = 0; i < 3; ++i)
      m[i] =
          a.frequency * reciprocal_[0][i] + b.frequency * reciprocal_[1][i] + c.frequency * reciprocal_[2][i];
    const Real square = m[0] * m[0] + m[1] * m[1] + m[2] * m[2];
    const Real inverse = inverse_of(square == 0 ? Real{INFINITY} : square);
    const Real green = scale_ * a.factor * b.factor * c.factor * inverse * exponential(-decay_ * square);
    if constexpr (Sums) {
      const Real weight = z == 0 || 2 * z == last_size_ ? Real{0.5} : Real{1};
      const Real energy = weight * green * (mode[0] * mode[0] + mode[1] * mode[1]);
      const Real stress = -2 * energy * (inverse + decay_);
      sums[0] += energy;
      for (int i = 0; i < 3; ++i) sums[1 + i] += energy + stress * m[i] * m[i];
      sums[4] += stress * m[0] * m[1];
      sums[5] += stress * m[0] * m[2];
      sums[6] += stress * m[1] * m[2];
    }
    mode[0] *= green;
    mode[1] *= green;
  }

 private:
  // In single precision, these two use the GPU's fast intrinsics.
  static APP_ANYWHERE Real inverse_of(Real value) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Real) == sizeof(float)) return __fdividef(1, value);
#endif
    return 1 / value;
  }
  static APP_ANYWHERE Real exponential(Real value) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Real) == sizeof(float)) return __expf(value);
#endif
    return std::exp(value);
  }

  const AxisMode<Real>* modes_[3];
  unsigned last_size_;
  Real reciprocal_[3][3]{};
  Real decay_{};
  Real scale_{};
};

}  // namespace app
