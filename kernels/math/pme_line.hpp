// PME's influence function and its sums, along a line of modes. It serves floats and doubles on the host and
// on the GPU, and the `ptx::Real`s of hyfft's own FFT.
#pragma once

#include <cmath>

#include "kernels/math/anywhere.hpp"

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
/// -de / d(m^2) m_a m_b in the order xx, yy, zz, xy, xz, yz.
constexpr int moment_count = 7;
template <class Sum>
struct MomentsOf {
  Sum values[moment_count];

  friend HYFFT_ANYWHERE MomentsOf operator+(MomentsOf a, const MomentsOf& b) {
    for (int i = 0; i < moment_count; ++i) a.values[i] += b.values[i];
    return a;
  }
};
using Moments = MomentsOf<double>;

// These are for floats and doubles. A `ptx::Real` has its own.
template <class Real>
HYFFT_ANYWHERE Real select(bool condition, Real if_true, Real if_false) {
  return condition ? if_true : if_false;
}
HYFFT_ANYWHERE inline double to_double(double value) { return value; }
HYFFT_ANYWHERE inline float inverse(float value) { return 1 / value; }
HYFFT_ANYWHERE inline double inverse(double value) { return 1 / value; }
HYFFT_ANYWHERE inline float power_of_two(float exponent) { return std::exp2(exponent); }
HYFFT_ANYWHERE inline double power_of_two(double exponent) { return std::exp2(exponent); }

template <class Real>
class ModeLine {
  using Sum = decltype(to_double(Real{}));

 public:
  /// What both the influence function and the sums need of a mode.
  struct Vector {
    Real x;
    Real square;
    Real inverse_square;  ///< zero at the origin, and so is G
  };

  HYFFT_ANYWHERE ModeLine(const Lattice<Real>& lattice, const Mode<Real>& next, const Mode<Real>& halved)
      : step_(lattice.x[0]),
        x_(lattice.x[1] * next.frequency + lattice.x[2] * halved.frequency),
        y_(lattice.y[0] * next.frequency + lattice.y[1] * halved.frequency),
        z_(lattice.z * halved.frequency),
        factor_(lattice.factor * next.inverse_modulus * halved.inverse_modulus),
        // A mode stands for its mirror image too, except in the zero plane and in the Nyquist plane, whose
        // frequency is negative.
        weight_(select(halved.frequency > 0, Real{1}, Real{0.5})) {}

  [[nodiscard]] HYFFT_ANYWHERE Vector at(const Mode<Real>& mode, bool may_be_origin = true) const {
    const Real x = x_ + step_ * mode.frequency;
    const Real square = x * x + (y_ * y_ + z_ * z_);
    if (!may_be_origin) return {x, square, inverse(square)};
    return {x, square, select(square == 0, Real{0}, inverse(select(square == 0, Real{1}, square)))};
  }

  [[nodiscard]] HYFFT_ANYWHERE Real influence(const Mode<Real>& mode, const Vector& vector) const {
    return factor_ * mode.inverse_modulus * vector.inverse_square * power_of_two(-vector.square);
  }

  /// G of the dispersion energy, and -dG / d(m^2). Unlike Coulomb's, it is finite at the origin.
  struct Dispersion {
    Real influence;
    Real decline;
  };
  [[nodiscard]] HYFFT_ANYWHERE Dispersion dispersion(const Mode<Real>& mode, const Vector& vector) const {
    const Real b_squared = vector.square * ln_2();
    const Real b = std::sqrt(b_squared);
    const Real gaussian = power_of_two(-vector.square);
    const Real difference = gaussian - static_cast<Real>(2 / M_2_SQRTPI) * b * std::erfc(b);
    const Real factor = factor_ * mode.inverse_modulus;
    return {factor * (gaussian - 2 * b_squared * difference) / 3, factor * ln_2() * difference};
  }

  /// Adds a mode whose charge is (re, im) to the sums. The square of a charge alone could be out of range.
  HYFFT_ANYWHERE void count(const Vector& vector, const Real& influence, const Real& re, const Real& im) {
    const Real energy = re * influence * re + im * influence * im;
    add(vector, energy, energy * (vector.inverse_square + ln_2()));
  }
  HYFFT_ANYWHERE void count(const Vector& vector, const Dispersion& dispersion, const Real& re,
                            const Real& im) {
    const auto weigh = [&](const Real& weight) { return re * weight * re + im * weight * im; };
    add(vector, weigh(dispersion.influence), weigh(dispersion.decline));
  }

  /// The sums over the modes that were counted.
  [[nodiscard]] HYFFT_ANYWHERE MomentsOf<Sum> moments() const {
    const Sum weight = to_double(weight_);
    const Sum y = to_double(y_);
    const Sum z = to_double(z_);
    return {{weight * energy_, weight * strain_xx_, weight * y * y * strain_, weight * z * z * strain_,
             weight * y * strain_x_, weight * z * strain_x_, weight * y * z * strain_}};
  }

 private:
  static HYFFT_ANYWHERE Real ln_2() { return static_cast<Real>(M_LN2); }

  HYFFT_ANYWHERE void add(const Vector& vector, const Real& energy, const Real& decline) {
    const Sum strain = to_double(decline);
    const Sum x = to_double(vector.x);
    energy_ += to_double(energy);
    strain_ += strain;
    strain_x_ += strain * x;
    strain_xx_ += strain * x * x;
  }

  Real step_;
  Real x_;
  Real y_;
  Real z_;
  Real factor_;
  Real weight_;
  Sum energy_ = 0;
  Sum strain_ = 0;
  Sum strain_x_ = 0;
  Sum strain_xx_ = 0;
};

}  // namespace hyfft::pme
