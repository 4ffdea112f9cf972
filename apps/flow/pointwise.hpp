// What the flow solver does at one point or mode, on the host or a GPU. An array holds a part's box densely
// and in C order, one component after another.
#pragma once

#include <cmath>
#include <hyfft/types.hpp>

#include "apps/common/anywhere.hpp"

namespace app {

using hyfft::Index;

/// A complex number with the layout of `std::complex`, whose arithmetic device code cannot call.
template <class Real>
struct alignas(2 * sizeof(Real)) Amplitude {
  Real re;
  Real im;

  APP_ANYWHERE Amplitude operator+(Amplitude other) const { return {re + other.re, im + other.im}; }
  APP_ANYWHERE Amplitude operator-(Amplitude other) const { return {re - other.re, im - other.im}; }
  APP_ANYWHERE Amplitude operator*(Real factor) const { return {re * factor, im * factor}; }
  [[nodiscard]] APP_ANYWHERE Amplitude over_i() const { return {im, -re}; }
};

template <class Real>
struct WaveVector {
  Real k[3];
  Real square;
  bool is_kept;  ///< by the 2/3 rule. In a pruned spectrum, all are
};

/// A part's box of the half spectrum.
template <class Real>
struct Modes {
  Index count;
  int lower[3]{};
  int extents[3]{};
  int period;   ///< the whole spectrum's extent on axes 0 and 1, which are in the order of `fftfreq`
  int highest;  ///< wavenumber that is kept on each axis

  [[nodiscard]] APP_ANYWHERE WaveVector<Real> wave(Index mode) const {
    const Index row = mode / extents[2];
    const Index at[3] = {row / extents[1], row % extents[1], mode % extents[2]};
    WaveVector<Real> result{{}, 0, true};
    for (int axis = 0; axis < 3; ++axis) {
      const int index = lower[axis] + static_cast<int>(at[axis]);
      const int k = 2 * index < period ? index : index - period;
      result.k[axis] = static_cast<Real>(k);
      result.square += result.k[axis] * result.k[axis];
      result.is_kept = result.is_kept && -highest <= k && k <= highest;
    }
    return result;
  }
};

/// Sets the velocity's spectrum to that of (sin x cos y cos z, -cos x sin y cos z, 0).
template <class Real>
struct StartVortex {
  Modes<Real> modes;
  Amplitude<Real>* velocity;
  Amplitude<Real>* trial;

  APP_ANYWHERE void operator()(Index mode) const {
    const WaveVector<Real> wave = modes.wave(mode);
    const Real amplitude = wave.square == 3 ? Real{0.125} : 0;  // only (±1, ±1, ±1) have that square
    const Real sines[3] = {wave.k[0] * amplitude, -wave.k[1] * amplitude, 0};
    for (int axis = 0; axis < 3; ++axis) {
      const Index at = axis * modes.count + mode;
      velocity[at] = trial[at] = Amplitude<Real>{sines[axis], 0}.over_i();
    }
  }
};

constexpr int stress_components = 5;

/// Forms the tensor u_i u_j minus w^2 times the identity. The pressure absorbs the difference, which leaves
/// five components to transform instead of six (Basdevant's form).
template <class Real>
struct FormStress {
  Index points;
  const Real* velocity;
  Real* stress;

  APP_ANYWHERE void operator()(Index point) const {
    const Real u = velocity[point];
    const Real v = velocity[points + point];
    const Real w = velocity[2 * points + point];
    const Real products[stress_components] = {u * u - w * w, v * v - w * w, u * v, u * w, v * w};
    for (int i = 0; i < stress_components; ++i) stress[i * points + point] = products[i];
  }
};

/// One of the four substeps of the classical Runge-Kutta scheme. Times are in units of the time step.
struct Substep {
  double time;    ///< at which it finds its slope
  double next;    ///< the same of the next substep, whose trial velocity follows that slope so far
  double weight;  ///< of the slope in the step
  bool is_first = false;
  bool is_last = false;
};

/// The part of a substep that happens in spectral space: the divergence of the stress, the pressure, the
/// viscosity and the Runge-Kutta sums. Viscosity is an integrating factor, so it is exact, and no trial
/// velocity is read again after the transform that may overwrite it.
template <class Real>
struct Advance {
  Modes<Real> modes;
  Substep substep;
  Real dt;
  Real viscosity;
  Real scale;  ///< of the forward transform, which is free here
  const Amplitude<Real>* stress;
  Amplitude<Real>* velocity;  ///< at the start of the step; after the last substep, at its end
  Amplitude<Real>* sum;       ///< that velocity and the weighted slopes so far
  Amplitude<Real>* trial;     ///< where the next slope is found

  APP_ANYWHERE void operator()(Index mode) const {
    const WaveVector<Real> wave = modes.wave(mode);
    if (!wave.is_kept) {
      for (int axis = 0; axis < 3; ++axis) trial[axis * modes.count + mode] = {};
      return;
    }
    Amplitude<Real> change[3];
    find_change(wave, mode, change);
    // A factor that is nearly 1 would round much of the decay away in single precision.
    const Real rate = -viscosity * wave.square * dt;
    const Real loss_so_far = std::expm1(rate * static_cast<Real>(substep.time));
    const Real loss_to_next = std::expm1(rate * static_cast<Real>(substep.next - substep.time));

    for (int axis = 0; axis < 3; ++axis) {
      const Index at = axis * modes.count + mode;
      const Amplitude<Real> total =
          (substep.is_first ? velocity : sum)[at] + change[axis] * static_cast<Real>(substep.weight);
      if (substep.is_last) {
        velocity[at] = trial[at] = total;
      } else {
        const Amplitude<Real> start = decayed(velocity[at], loss_so_far);
        sum[at] = decayed(total, loss_to_next);
        trial[at] = decayed(start + change[axis] * static_cast<Real>(substep.next), loss_to_next);
      }
    }
  }

  APP_ANYWHERE static Amplitude<Real> decayed(Amplitude<Real> value, Real loss) {
    return value + value * loss;
  }

  /// Computes `dt` times -i k . stress, minus its component along k, which the pressure cancels.
  APP_ANYWHERE void find_change(const WaveVector<Real>& wave, Index mode, Amplitude<Real>* change) const {
    const Real* k = wave.k;
    const Amplitude<Real> xx = stress[mode];
    const Amplitude<Real> yy = stress[modes.count + mode];
    const Amplitude<Real> xy = stress[2 * modes.count + mode];
    const Amplitude<Real> xz = stress[3 * modes.count + mode];
    const Amplitude<Real> yz = stress[4 * modes.count + mode];
    const Amplitude<Real> flux[3] = {xx * k[0] + xy * k[1] + xz * k[2], xy * k[0] + yy * k[1] + yz * k[2],
                                     xz * k[0] + yz * k[1]};
    const Amplitude<Real> along =
        (flux[0] * k[0] + flux[1] * k[1] + flux[2] * k[2]) * (wave.square == 0 ? 0 : 1 / wave.square);
    for (int axis = 0; axis < 3; ++axis)
      change[axis] = (flux[axis] - along * k[axis]).over_i() * (dt * scale);
  }
};

/// Weights the velocity's modes so that their squares add up to the energy or the enstrophy.
template <class Real>
struct Weigh {
  Modes<Real> modes;
  bool is_enstrophy;
  const Amplitude<Real>* velocity;
  Amplitude<Real>* weighted;

  APP_ANYWHERE void operator()(Index mode) const {
    const WaveVector<Real> wave = modes.wave(mode);
    const Real share = wave.k[2] == 0 ? Real{0.5} : 1;  // the other planes stand for their mirror images too
    const Real weight = std::sqrt(is_enstrophy ? share * wave.square : share);  // |k x u| = |k| |u|
    for (int axis = 0; axis < 3; ++axis) {
      const Index at = axis * modes.count + mode;
      weighted[at] = velocity[at] * weight;
    }
  }
};

}  // namespace app
