// PME's influence function and its sums, along a line of modes. The host's compiler, nvcc and NVRTC all read
// this file.
#pragma once

#include "kernels/math/anywhere.hpp"

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

namespace hyfft::pme {

/// An entry of an axis's table.
template <class Real>
struct Mode {
  Real frequency;
  Real inverse_modulus;  ///< of the splines, squared
};

/// The reciprocal lattice, rotated so that the lines run along x and the next axis lies in the xy plane, and
/// scaled so that the Gaussian is 2 to the power of -m^2. The third axis is the halved one. Along a line, m^2
/// then takes two instructions, and loses no digits however slanted the cell is.
template <class Real>
struct alignas(16) Lattice {
  Real x[3] = {};  ///< of each axis's vector
  Real y[2] = {};  ///< of the last two
  Real z = 0;
  Real factor = 0;
};

/// With e a mode's energy and m its vector in the lattice's frame: the sum of e, and those of
/// e (1 / m^2 + ln 2) m_a m_b in the order xx, yy, zz, xy, xz, yz.
constexpr int moment_count = 7;
struct Moments {
  double values[moment_count];

  friend HYFFT_ANYWHERE Moments operator+(Moments a, const Moments& b) {
    for (int i = 0; i < moment_count; ++i) a.values[i] += b.values[i];
    return a;
  }
};

template <class Real>
class ModeLine {
 public:
  /// What both the influence function and the sums need of a mode.
  struct Vector {
    Real x;
    Real square;
    Real inverse_square;  ///< zero at the origin, and so is G
  };

  HYFFT_ANYWHERE ModeLine(const Lattice<Real>& lattice, Mode<Real> next, Mode<Real> halved)
      : step_(lattice.x[0]),
        x_(lattice.x[1] * next.frequency + lattice.x[2] * halved.frequency),
        y_(lattice.y[0] * next.frequency + lattice.y[1] * halved.frequency),
        z_(lattice.z * halved.frequency),
        factor_(lattice.factor * next.inverse_modulus * halved.inverse_modulus),
        // A mode stands for its mirror image too, except in the zero plane and in the Nyquist plane, whose
        // frequency is negative.
        weight_(halved.frequency > 0 ? 1 : Real{0.5}) {}

  [[nodiscard]] HYFFT_ANYWHERE Vector at(Mode<Real> mode, bool may_be_origin = true) const {
    const Real x = x_ + step_ * mode.frequency;
    const Real square = x * x + (y_ * y_ + z_ * z_);
    return {x, square, may_be_origin && square == 0 ? 0 : inverse(square)};
  }

  [[nodiscard]] HYFFT_ANYWHERE Real influence(Mode<Real> mode, Vector vector) const {
    return factor_ * mode.inverse_modulus * vector.inverse_square * power_of_two(-vector.square);
  }

  /// Adds a mode whose charge is (re, im) to the sums.
  HYFFT_ANYWHERE void count(Vector vector, Real influence, Real re, Real im) {
    // NOLINTNEXTLINE(modernize-use-std-numbers): NVRTC has no <numbers>
    constexpr auto ln_2 = static_cast<Real>(0.693147180559945309417);
    const Real energy = influence * (re * re + im * im);
    const double strain = energy * (vector.inverse_square + ln_2);
    const double x = vector.x;
    energy_ += energy;
    strain_ += strain;
    strain_x_ += strain * x;
    strain_xx_ += strain * x * x;
  }

  /// The sums over the modes that were counted.
  [[nodiscard]] HYFFT_ANYWHERE Moments moments() const {
    const double y = weight_ * y_;
    const double z = weight_ * z_;
    return {{weight_ * energy_, weight_ * strain_xx_, y * y_ * strain_, z * z_ * strain_, y * strain_x_,
             z * strain_x_, y * z_ * strain_}};
  }

 private:
  // In single precision a GPU does each in one instruction, to within two units in the last place.
  static HYFFT_ANYWHERE Real inverse(Real value) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Real) == sizeof(float)) {
      asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    } else
#endif
      value = 1 / value;
    return value;
  }

  static HYFFT_ANYWHERE Real power_of_two(Real value) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Real) == sizeof(float)) {
      asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
    } else {
      value = exp2(value);
    }
    return value;
#else
    return std::exp2(value);
#endif
  }

  Real step_;
  Real x_;
  Real y_;
  Real z_;
  Real factor_;
  Real weight_;
  double energy_ = 0;
  double strain_ = 0;
  double strain_x_ = 0;
  double strain_xx_ = 0;
};

}  // namespace hyfft::pme
