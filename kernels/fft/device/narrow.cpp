#include "kernels/fft/device/narrow.hpp"

#include "kernels/math/narrow_pair.hpp"

namespace hyfft::fft {
namespace {

using ptx::compute;
using ptx::Integer;
using ptx::Operand;
using ptx::Type;

template <class Real>
class NarrowWords {
  using Pair = NarrowPair<Real>;
  static constexpr bool is_single = sizeof(Real) == sizeof(float);
  static constexpr Type real = is_single ? Type::f32 : Type::f64;
  static constexpr Type word = is_single ? Type::b32 : Type::b64;

 public:
  static Loading load(const ptx::Pointer& from, int reals, const ptx::Predicate& condition) {
    if (reals == 2) {
      const Operand bits = ptx::load(from, word, 1, condition)[0];
      return [=] { return ptx::Complex(unpack(bits, 0), unpack(bits, 1)); };
    }
    constexpr Index half = sizeof(Real) / 2;
    const Operand low_bits = compute(Type::b32, "cvt.u32.u64", {from.operand()});
    const Integer excess(compute(Type::b32, "and.b32", {low_bits, half}), 0, half);
    const Operand bits = ptx::load(from + excess * -1, word, 1, condition)[0];
    return [=] { return ptx::Complex(unpack(bits, excess / half)); };
  }

  static void store(const ptx::Pointer& to, const ptx::Complex& value, const ptx::Predicate& condition) {
    const Integer exponent = larger(larger(exponent_of(value.re), exponent_of(value.im)), 1);
    const ptx::Real scale = with_exponent(Index{Pair::not_finite} - exponent);
    const Operand units =
        on_words("or", {shifted(in_units(value.re * scale), Pair::word_bits - Pair::width),
                        shifted(in_units(value.im * scale), Pair::word_bits - 2 * Pair::width)});
    const Operand if_finite = on_words("selp", {units, 0, (exponent < Index{Pair::not_finite}).operand()});
    ptx::store(to, word, {on_words("or", {if_finite, shifted(exponent, 0)})}, condition);
  }

 private:
  static Operand on_words(const char* opcode, const ptx::Operands& operands) {
    return compute(word, opcode + suffix_of(word), operands);
  }
  static Operand shifted(const Integer& value, Index bits) {
    return on_words("shl", {is_single ? value.operand() : value.wide_operand(), bits});
  }
  static Operand low_half(const Operand& bits) {
    return is_single ? bits : compute(Type::b32, "cvt.u32.u64", {bits});
  }
  static Integer masked(const Operand& bits, Index mask) {
    return {compute(Type::b32, "and.b32", {bits, mask}), 0, mask};
  }
  static Integer larger(const Integer& a, const Integer& b) { return select(a < b, b, a); }

  static ptx::Real with_exponent(const Integer& exponent) {
    return {compute(real, "mov" + suffix_of(word), {shifted(exponent, Pair::fraction_bits)}), real};
  }

  static Integer exponent_of(const ptx::Real& value) {
    const Operand bits = on_words("mov", {value.operand()});
    return masked(low_half(on_words("shr", {bits, Index{Pair::fraction_bits}})), Pair::not_finite);
  }

  static Integer in_units(const ptx::Real& scaled) {
    const Operand rounded = compute(Type::b32, "cvt.rni.s32" + suffix_of(real),
                                    {(scaled * (Pair::units_in_one / 2.0)).operand()});
    const Integer units(rounded, -2 * Pair::most_units, 2 * Pair::most_units);
    return masked(larger(minimum(units, Pair::most_units), -Pair::most_units).operand(),
                  (Index{1} << Pair::width) - 1);
  }

  static ptx::Real unpack(const Operand& bits, const Integer& which) {
    const Operand at_top = on_words("shl", {bits, (which * Index{Pair::width}).operand()});
    const Operand units =
        compute(word, is_single ? "shr.s32" : "shr.s64", {at_top, Index{Pair::word_bits - Pair::width}});
    const ptx::Real fraction =
        to_real(Integer(low_half(units), -Pair::most_units, Pair::most_units)) * (1.0 / Pair::units_in_one);
    // Left as a constant factor, the units would come after the exponent, which could overflow.
    return ptx::Real(fraction.operand(), real) * with_exponent(masked(low_half(bits), Pair::not_finite));
  }
};

bool is_in_single() { return ptx::Function::current().real() == Type::f32; }

}  // namespace

Loading load_narrow(const ptx::Pointer& from, int reals, const ptx::Predicate& condition) {
  return (is_in_single() ? NarrowWords<float>::load : NarrowWords<double>::load)(from, reals, condition);
}

void store_narrow(const ptx::Pointer& to, const ptx::Complex& value, const ptx::Predicate& condition) {
  (is_in_single() ? NarrowWords<float>::store : NarrowWords<double>::store)(to, value, condition);
}

}  // namespace hyfft::fft
