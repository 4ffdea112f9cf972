// Integers in a kernel. Each is kept as a linear combination of registers, with bounds on its value, and gets
// a register of its own only when an instruction needs one. So the points of a butterfly share their address
// arithmetic, the digits of an index cancel wherever memory is contiguous, and most comparisons are decided
// before the kernel runs.
#pragma once

#include <vector>

#include "kernels/ptx/predicate.hpp"

namespace hyfft::ptx {

class Integer {
 public:
  Integer(Index value = 0) : constant_(value), low_(value), high_(value) {}
  /// A 32-bit register whose value lies from `low` to `high`.
  Integer(const Operand& operand, Index low, Index high);

  [[nodiscard]] Index low() const { return low_; }
  [[nodiscard]] Index high() const { return high_; }
  [[nodiscard]] bool is_constant() const { return terms_.empty(); }
  /// The summand that has no register.
  [[nodiscard]] Index constant() const { return constant_; }
  [[nodiscard]] bool is_same_as(const Integer& other) const { return (*this - other).is_zero(); }

  /// The same value, for code that runs only if it lies within those bounds.
  [[nodiscard]] Integer within(Index low, Index high) const;

  /// Its value in 32 bits, and in 64.
  [[nodiscard]] Operand operand() const;
  [[nodiscard]] Operand wide_operand() const;

  friend Integer operator+(const Integer& a, const Integer& b);
  friend Integer operator-(const Integer& a, const Integer& b) { return a + b * -1; }
  friend Integer operator*(const Integer& a, const Integer& b);
  /// The dividend must lie from 0 to 2^31 - 1.
  friend Integer operator/(const Integer& a, Index divisor);
  friend Integer operator%(const Integer& a, Index divisor);
  Integer& operator+=(const Integer& other) { return *this = *this + other; }

 private:
  struct Term {
    Operand operand;
    Index low;
    Index high;
    Index factor;
  };

  Integer(std::vector<Term> terms, Index constant);
  [[nodiscard]] bool is_zero() const { return is_constant() && constant_ == 0; }

  std::vector<Term> terms_;  // the oldest register first
  Index constant_;
  Index low_;
  Index high_;
};

Predicate operator<(const Integer& a, const Integer& b);
Predicate operator==(const Integer& a, const Integer& b);
inline Predicate operator>=(const Integer& a, const Integer& b) { return b < a + 1; }
inline Predicate operator<=(const Integer& a, const Integer& b) { return a < b + 1; }

Integer select(const Predicate& condition, const Integer& if_true, const Integer& if_false);
Integer minimum(const Integer& a, const Integer& b);

Integer thread_index(int threads);
Integer block_index(Index blocks);

}  // namespace hyfft::ptx
