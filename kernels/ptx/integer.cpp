#include "kernels/ptx/integer.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <utility>

namespace hyfft::ptx {
namespace {

constexpr Index largest_signed = std::numeric_limits<std::int32_t>::max();

Operand in_32_bits(Index value) { return Index{static_cast<std::int32_t>(value)}; }

// Granlund and Montgomery's division by an invariant integer.
Operand divide(const Operand& dividend, Index divisor) {
  const auto bits = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(divisor - 1)));
  if (divisor == Index{1} << bits) return compute(Type::b32, "shr.u32", {dividend, bits});
  const Operand product =
      compute(Type::b32, "mul.hi.u32", {dividend, (Index{1} << (31 + bits)) / divisor + 1});
  return compute(Type::b32, "shr.u32", {product, bits - 1});
}

}  // namespace

Integer::Integer(const Operand& operand, Index low, Index high)
    : Integer(low == high ? Integer(low) : Integer({{operand, low, high, 1}}, 0)) {}

Integer::Integer(std::vector<Term> terms, Index constant)
    : terms_(std::move(terms)), constant_(constant), low_(constant), high_(constant) {
  std::erase_if(terms_, [](const Term& term) { return term.factor == 0; });
  for (const Term& term : terms_) {
    low_ += term.factor * (term.factor > 0 ? term.low : term.high);
    high_ += term.factor * (term.factor > 0 ? term.high : term.low);
  }
}

Integer Integer::within(Index low, Index high) const {
  Integer bounded = *this;
  bounded.low_ = std::clamp(low, low_, high_);
  bounded.high_ = std::clamp(high, bounded.low_, high_);
  return bounded.low_ == bounded.high_ ? bounded.low_ : bounded;
}

Operand Integer::operand() const {
  Operand sum = 0;
  for (const Term& term : terms_) {
    const bool is_whole = sum == Operand(0) && term.factor == 1;
    sum = is_whole ? term.operand
                   : compute(Type::b32, "mad.lo.s32", {term.operand, in_32_bits(term.factor), sum});
  }
  if (is_constant()) return in_32_bits(constant_);
  return constant_ == 0 ? sum : compute(Type::b32, "add.s32", {sum, in_32_bits(constant_)});
}

Operand Integer::wide_operand() const {
  if (!is_constant() && std::max(-low_, high_) <= largest_signed)
    return compute(Type::b64, "cvt.s64.s32", {operand()});
  Operand sum = constant_;
  for (const Term& term : terms_) {
    if (std::abs(term.factor) <= largest_signed) {
      sum = compute(Type::b64, "mad.wide.s32", {term.operand, term.factor, sum});
    } else {
      sum = compute(Type::b64, "mad.lo.s64",
                    {compute(Type::b64, "cvt.s64.s32", {term.operand}), term.factor, sum});
    }
  }
  return sum;
}

Integer operator+(const Integer& a, const Integer& b) {
  std::vector<Integer::Term> terms = a.terms_;
  for (const Integer::Term& term : b.terms_) {
    const auto place = std::ranges::lower_bound(
        terms, term.operand.number, {}, [](const Integer::Term& other) { return other.operand.number; });
    if (place != terms.end() && place->operand == term.operand) {
      place->factor += term.factor;
    } else {
      terms.insert(place, term);
    }
  }
  return Integer(std::move(terms), a.constant_ + b.constant_).within(a.low_ + b.low_, a.high_ + b.high_);
}

Integer operator*(const Integer& a, const Integer& b) {
  const auto [low, high] =
      std::minmax({a.low_ * b.low_, a.low_ * b.high_, a.high_ * b.low_, a.high_ * b.high_});
  if (!a.is_constant() && !b.is_constant())
    return {compute(Type::b32, "mul.lo.s32", {a.operand(), b.operand()}), low, high};
  std::vector<Integer::Term> terms = a.is_constant() ? b.terms_ : a.terms_;
  for (Integer::Term& term : terms) term.factor *= a.is_constant() ? a.constant_ : b.constant_;
  return Integer(std::move(terms), a.constant_ * b.constant_).within(low, high);
}

// Multiples of the divisor are taken out first, so that dividends which differ by one share a division.
Integer operator/(const Integer& a, Index divisor) {
  std::vector<Integer::Term> multiples;
  for (Integer::Term term : a.terms_) {
    if (term.factor % divisor != 0) continue;
    term.factor /= divisor;
    multiples.push_back(term);
  }
  Integer whole(std::move(multiples), a.constant_ / divisor);
  Integer rest = a - whole * divisor;
  if (rest.low_ < 0) {
    whole = 0;
    rest = a.within(0, largest_signed);
  }
  const Integer quotient(divide(rest.operand(), divisor), rest.low_ / divisor, rest.high_ / divisor);
  return (whole + quotient).within(a.low_ / divisor, a.high_ / divisor);
}

Integer operator%(const Integer& a, Index divisor) {
  return (a - a / divisor * divisor).within(0, divisor - 1);
}

Predicate operator<(const Integer& a, const Integer& b) {
  const Integer difference = a - b;
  if (difference.high() < 0 || difference.low() >= 0) return difference.high() < 0;
  const Integer variable = difference - difference.constant();
  const char* opcode = variable.high() > largest_signed ? "setp.lt.u32" : "setp.lt.s32";
  return Predicate(
      compute(Type::predicate, opcode, {variable.operand(), in_32_bits(-difference.constant())}));
}

Predicate operator==(const Integer& a, const Integer& b) {
  const Integer difference = a - b;
  if (difference.is_constant()) return difference.constant() == 0;
  if (difference.high() < 0 || difference.low() > 0) return false;
  const Integer variable = difference - difference.constant();
  return Predicate(
      compute(Type::predicate, "setp.eq.s32", {variable.operand(), in_32_bits(-difference.constant())}));
}

Integer select(const Predicate& condition, const Integer& if_true, const Integer& if_false) {
  if (condition.is_always()) return if_true;
  if (condition.is_never()) return if_false;
  return {compute(Type::b32, "selp.b32", {if_true.operand(), if_false.operand(), condition.operand()}),
          std::min(if_true.low(), if_false.low()), std::max(if_true.high(), if_false.high())};
}

Integer minimum(const Integer& a, const Integer& b) {
  if (a.high() <= b.low()) return a;
  return select(a < b, a, b).within(std::min(a.low(), b.low()), std::min(a.high(), b.high()));
}

Integer thread_index(int threads) {
  return {compute(Type::b32, "mov.b32", {Operand("%%tid.x")}), 0, threads - 1};
}

Integer block_index(Index blocks) {
  return {compute(Type::b32, "mov.b32", {Operand("%%ctaid.x")}), 0, blocks - 1};
}

}  // namespace hyfft::ptx
