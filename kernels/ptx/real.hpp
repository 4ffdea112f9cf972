// Real and complex numbers in a kernel. A real is kept as a constant times up to two registers, and that
// product is worked out only when a sum needs it. So signs, zeros and ones cost nothing, and other factors
// join the next multiply-add. For constant twiddle factors, that gives the butterflies of Linzer and Feig.
#pragma once

#include <complex>

#include "kernels/ptx/integer.hpp"

namespace hyfft::ptx {

class Real {
 public:
  Real(long double value = 0) : coefficient_(value) {}
  Real(Operand operand, Type type) : factors_{std::move(operand)}, type_(type) {}

  [[nodiscard]] bool is_constant() const { return factors_.empty(); }
  /// A constant has the function's type, unless it meets a number of another.
  [[nodiscard]] Type type() const { return is_constant() ? Function::current().real() : type_; }
  [[nodiscard]] Operand operand(Type type) const;
  [[nodiscard]] Operand operand() const { return operand(type()); }

  friend Real operator+(Real a, Real b);
  friend Real operator*(Real a, Real b);
  friend Real operator-(const Real& a) { return a * -1; }
  friend Real operator-(const Real& a, const Real& b) { return a + -b; }
  Real& operator+=(const Real& other) { return *this = *this + other; }

 private:
  [[nodiscard]] Real with_coefficient(long double coefficient) const;
  /// The product of the registers.
  [[nodiscard]] Operand product() const;
  [[nodiscard]] Real added_to(const Operand& summand) const;
  [[nodiscard]] bool keeps_coefficient_beside(const Real& other) const;

  long double coefficient_ = 1;
  Operands factors_;
  Type type_ = Type::f32;
};

Predicate operator>(const Real& a, const Real& b);
Predicate operator==(const Real& a, const Real& b);
Real select(const Predicate& condition, const Real& if_true, const Real& if_false);

Real to_real(const Integer& value);
Real to_double(const Real& value);

/// In single precision each is one instruction, and right to two units in the last place.
Real inverse(const Real& value);
/// The exponent must not be positive.
Real power_of_two(const Real& exponent);

/// A register that code under a condition can change.
class Variable {
 public:
  explicit Variable(Type type);
  [[nodiscard]] Real get() const;
  void set(const Real& value) const;

 private:
  Type type_;
  Operand register_;
};

struct Complex {
  Complex(Real real = 0, Real imaginary = 0) : re(std::move(real)), im(std::move(imaginary)) {}
  Complex(std::complex<long double> constant) : re(constant.real()), im(constant.imag()) {}

  friend Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
  friend Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
  friend Complex operator*(const Complex& a, const Complex& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }

  Real re;
  Real im;
};

inline Complex conjugate(const Complex& a) { return {a.re, -a.im}; }
inline Complex select(const Predicate& condition, const Complex& if_true, const Complex& if_false) {
  return {select(condition, if_true.re, if_false.re), select(condition, if_true.im, if_false.im)};
}

/// exp(i pi half_turns), from -1 to 1 half turns.
Complex rotation_by(const Real& half_turns);

}  // namespace hyfft::ptx
