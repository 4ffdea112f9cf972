#include "kernels/ptx/real.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <tuple>

namespace hyfft::ptx {
namespace {

/// Coefficients that are equal in theory may differ in the last bits of a long double.
bool is_unit(long double value) { return std::abs(std::abs(value) - 1) < 1e-17L; }

Operand literal(long double value, Type type) {
  if (type == Type::f32)
    return Operand(fmt::format("0f{:08X}", std::bit_cast<std::uint32_t>(static_cast<float>(value))));
  return Operand(fmt::format("0d{:016X}", std::bit_cast<std::uint64_t>(static_cast<double>(value))));
}

Operand arithmetic(const char* opcode, Type type, const Operands& operands) {
  return compute(type, opcode + suffix_of(type), operands);
}

Type type_of(const Real& a, const Real& b) { return a.is_constant() ? b.type() : a.type(); }

Predicate compare(const char* opcode, const Real& a, const Real& b) {
  const Type type = type_of(a, b);
  return Predicate(compute(Type::predicate, opcode + suffix_of(type), {a.operand(type), b.operand(type)}));
}

Real nearest_integer(const Real& value) {
  const std::string suffix = suffix_of(value.type());
  return {compute(value.type(), "cvt.rni" + suffix + suffix, {value.operand()}), value.type()};
}

/// The sum of `factor`^n / n! times `x`^i, over n = first + i * step up to `last`.
Real taylor_series(const Real& x, long double factor, int first, int step, int last) {
  Real sum = 0;
  for (int n = last; n >= first; n -= step)
    sum = sum * x + std::pow(factor, n) / std::tgamma(static_cast<long double>(n + 1));
  return sum;
}

}  // namespace

Real Real::with_coefficient(long double coefficient) const {
  if (coefficient == 0) return 0;
  Real scaled = *this;
  scaled.coefficient_ = coefficient;
  return scaled;
}

Operand Real::product() const {
  return factors_.size() == 1 ? factors_[0] : arithmetic("mul.rn", type_, factors_);
}

Operand Real::operand(Type type) const {
  if (is_constant()) return literal(coefficient_, type);
  if (!is_unit(coefficient_)) return arithmetic("mul.rn", type_, {product(), literal(coefficient_, type_)});
  return coefficient_ > 0 ? product() : arithmetic("neg", type_, {product()});
}

// The assembler folds a negation into the instruction that uses it.
Real Real::added_to(const Operand& summand) const {
  if (!is_unit(coefficient_))
    return {arithmetic("fma.rn", type_, {product(), literal(coefficient_, type_), summand}), type_};
  if (factors_.size() == 1)
    return {arithmetic(coefficient_ > 0 ? "add.rn" : "sub.rn", type_, {summand, factors_[0]}), type_};
  const Operand first = coefficient_ > 0 ? factors_[0] : arithmetic("neg", type_, {factors_[0]});
  return {arithmetic("fma.rn", type_, {first, factors_[1], summand}), type_};
}

// A sum a x + b y becomes a (x + b / a y). It is best if a is 1. Failing that, b / a should be small.
bool Real::keeps_coefficient_beside(const Real& other) const {
  if (is_unit(coefficient_) != is_unit(other.coefficient_)) return is_unit(coefficient_);
  if (!is_unit(other.coefficient_ / coefficient_))
    return std::abs(coefficient_) > std::abs(other.coefficient_);
  return std::tuple(factors_.size(), coefficient_ < 0) <=
         std::tuple(other.factors_.size(), other.coefficient_ < 0);
}

Real operator+(Real a, Real b) {
  if (a.factors_ == b.factors_) return a.with_coefficient(a.coefficient_ + b.coefficient_);
  if (a.is_constant()) std::swap(a, b);
  if (b.is_constant()) return b.coefficient_ == 0 ? a : a.added_to(b.operand(a.type_));
  if (!a.keeps_coefficient_beside(b)) std::swap(a, b);
  return b.with_coefficient(b.coefficient_ / a.coefficient_)
      .added_to(a.product())
      .with_coefficient(a.coefficient_);
}

Real operator*(Real a, Real b) {
  if (a.is_constant()) std::swap(a, b);
  const long double coefficient = a.coefficient_ * b.coefficient_;
  if (!b.is_constant()) a.factors_ = {a.product(), b.product()};
  return a.with_coefficient(coefficient);
}

Predicate operator>(const Real& a, const Real& b) { return compare("setp.gt", a, b); }
Predicate operator==(const Real& a, const Real& b) { return compare("setp.eq", a, b); }

Real select(const Predicate& condition, const Real& if_true, const Real& if_false) {
  if (condition.is_always()) return if_true;
  if (condition.is_never()) return if_false;
  const Type type = type_of(if_true, if_false);
  return {arithmetic("selp", type, {if_true.operand(type), if_false.operand(type), condition.operand()}),
          type};
}

Real to_real(const Integer& value) {
  if (value.is_constant()) return static_cast<long double>(value.constant());
  const Type type = Function::current().real();
  return {compute(type, "cvt.rn" + suffix_of(type) + ".s32", {value.operand()}), type};
}

Real to_double(const Real& value) {
  if (value.is_constant() || value.type() == Type::f64) return value;
  return {compute(Type::f64, "cvt.f64.f32", {value.operand()}), Type::f64};
}

Real inverse(const Real& value) {
  const Type type = value.type();
  return {arithmetic(type == Type::f32 ? "rcp.approx.ftz" : "rcp.rn", type, {value.operand()}), type};
}

// In double precision, the nearest whole power is put together from bits. It is zero if it underflows.
Real power_of_two(const Real& exponent) {
  const Type type = exponent.type();
  if (type == Type::f32) return {arithmetic("ex2.approx.ftz", type, {exponent.operand()}), type};
  constexpr Index bias = 1023;
  constexpr Index fraction_bits = 52;
  const Real bounded = select(exponent > -bias, exponent, -bias);
  const Real whole = nearest_integer(bounded);
  const Integer biased = Integer(compute(Type::b32, "cvt.rni.s32.f64", {whole.operand()}), -bias, 0) + bias;
  const Operand bits = compute(Type::b64, "shl.b64", {biased.wide_operand(), fraction_bits});
  return Real(compute(type, "mov.b64", {bits}), type) *
         taylor_series(bounded - whole, std::numbers::ln2_v<long double>, 0, 1, 13);
}

Variable::Variable(Type type) : type_(type), register_(Function::current().declare(type)) { set(0); }

Real Variable::get() const {
  const Operand copy = Function::current().declare(type_);
  Function::current().append("mov" + suffix_of(type_) + " $, $", {copy, register_}, 1);
  return {copy, type_};
}

void Variable::set(const Real& value) const {
  Function::current().append("mov" + suffix_of(type_) + " $, $", {register_, value.operand(type_)}, 1);
}

// Rotations by right angles are exact, and leave an angle at which Taylor's series is good to the last bit.
Complex rotation_by(const Real& half_turns) {
  const Real quarters = nearest_integer(half_turns * 2);
  const Real rest = half_turns - quarters * 0.5;
  const int degree = half_turns.type() == Type::f32 ? 10 : 18;
  constexpr long double pi = std::numbers::pi_v<long double>;
  const Real square((-(rest * rest)).operand(), half_turns.type());
  const Complex small{taylor_series(square, pi, 0, 2, degree),
                      rest * taylor_series(square, pi, 1, 2, degree - 1)};
  const Real size = select(quarters > 0, quarters, -quarters);
  return small * Complex{1 - size, quarters * (2 - size)};
}

}  // namespace hyfft::ptx
