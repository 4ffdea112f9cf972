#include "kernels/fft/device/radix_step.hpp"

namespace hyfft::fft {
namespace {

/// Reversed steps always go backward.
Direction direction_of(const PassProblem& problem, Side start) {
  if (start == Side::frequencies) return Direction::backward;
  return problem.real_to_real || problem.needs_bluestein ? Direction::forward : problem.direction;
}

/// The values of a line along the digit lie `stride` apart.
Values transform_digit(const Digit& digit, Index stride, Side start, Direction direction, bool is_real,
                       const Values& twiddles, const Values& values) {
  const bool is_onward = start == Side::positions;
  const Index before = is_onward ? digit.radix : digit.extent;
  const Index after = is_onward ? digit.extent : digit.radix;
  Symmetry symmetry = Symmetry::complex;
  if (is_real) symmetry = is_onward ? Symmetry::real_input : Symmetry::real_output;

  const Index lines = std::ssize(values) / before;
  Values results(lines * after);
  for (Index number = 0; number < lines; ++number) {
    const auto place = [&](Index i, Index length) {
      return (number / stride * length + i) * stride + number % stride;
    };
    Values line(digit.radix);
    for (Index i = 0; i < before; ++i)
      line[i] = is_onward ? values[place(i, before)] : values[place(i, before)] * twiddles[i];
    line = butterfly(line, direction, symmetry);
    for (Index i = 0; i < after; ++i) results[place(i, after)] = is_onward ? line[i] * twiddles[i] : line[i];
  }
  return results;
}

}  // namespace

Values transform(const Pass& pass, const Twiddles& twiddles, int step, Side start,
                 const Butterfly& thread_butterfly, Values values) {
  const auto& [problem, design] = pass;
  const auto [first, end] = design.steps[step];
  const Direction direction = direction_of(problem, start);
  for (int i = 0; i < end - first; ++i) {
    const int number = start == Side::positions ? first + i : end - 1 - i;
    const Digit& digit = design.digits[number];
    const Values factors = twiddles.of_digit(number, thread_butterfly.digits, direction);
    const Index stride = number + 1 < end ? design.digits[number + 1].radix : 1;
    const bool is_real = number == 0 && problem.halved != none && !problem.needs_bluestein;
    values = transform_digit(digit, stride, start, direction, is_real, factors, values);
  }
  return values;
}

}  // namespace hyfft::fft
