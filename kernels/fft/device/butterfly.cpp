#include "kernels/fft/device/butterfly.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace hyfft::fft {
namespace {

using Constant = std::complex<long double>;

constexpr int smallest_for_rader = 29;

Constant root(Index power, Index order, Direction direction) {
  const long double turn = (direction == Direction::forward ? -2 : 2) * std::numbers::pi_v<long double>;
  const Constant value = std::polar(1.0L, turn * (power % order) / order);
  return 4 * power % order == 0 ? Constant(std::round(value.real()), std::round(value.imag())) : value;
}

/// The length of the first butterflies: the whole power of the smallest prime if there are other primes, and
/// else 4 or that prime.
int first_factor(int length) {
  int prime = 2;
  while (length % prime != 0) ++prime;
  int power = prime;
  while (length / power % prime == 0) power *= prime;
  if (power < length) return power;
  return length % 8 == 0 ? 4 : prime;
}

// Points j and n - j share their cosines and sines, and so do frequencies k and n - k.
Values sum_directly(const Values& values, Direction direction) {
  const auto n = static_cast<int>(values.size());
  Values results(n);
  for (int k = 0; 2 * k < n; ++k) {
    ptx::Complex even = values[0];
    ptx::Complex odd;
    for (int j = 1; 2 * j < n; ++j) {
      const Constant twiddle = root(Index{j} * k, n, direction);
      even = even + (values[j] + values[n - j]) * Constant(twiddle.real());
      odd = odd + (values[j] - values[n - j]) * Constant(0, twiddle.imag());
    }
    results[k] = even + odd;
    results[(n - k) % n] = even - odd;
  }
  return results;
}

/// The powers of a generator of the integers from 1 to `prime` - 1.
std::vector<int> list_powers_of_generator(int prime) {
  for (int generator = 2;; ++generator) {
    std::vector<int> powers{1};
    while (powers.back() * generator % prime != 1) powers.push_back(powers.back() * generator % prime);
    if (std::ssize(powers) == prime - 1) return powers;
  }
}

// In the order of those powers, all points but the first form a cyclic convolution.
Values convolve_as_rader(const Values& values, Direction direction, Symmetry symmetry) {
  const auto prime = static_cast<int>(values.size());
  const int n = prime - 1;
  const std::vector<int> powers = list_powers_of_generator(prime);
  Values points(n);
  std::vector<Constant> filter(n);
  for (int i = 0; i < n; ++i) {
    points[i] = values[powers[(n - i) % n]];
    filter[i] = root(powers[i], prime, direction) / static_cast<long double>(n);
  }
  filter = transform_constants(filter, Direction::forward);
  points =
      butterfly(points, Direction::forward, symmetry == Symmetry::real_input ? symmetry : Symmetry::complex);
  Values results(prime, values[0] + points[0]);
  for (int i = 0; i < n; ++i) points[i] = points[i] * filter[i];
  points[0] = values[0] + points[0];
  points = butterfly(points, Direction::backward,
                     symmetry == Symmetry::real_output ? symmetry : Symmetry::complex);
  for (int i = 0; i < n; ++i) results[powers[i]] = points[i];
  return results;
}

// It transforms the columns of a matrix, and then its rows. With real input, half of the rows are mirror
// images of the others, and with real output half of the columns are.
Values split(const Values& values, int height, Direction direction, Symmetry symmetry) {
  const auto n = static_cast<int>(values.size());
  const int width = n / height;
  const bool is_coprime = std::gcd(height, width) == 1;
  std::vector<Values> rows(height, Values(width));
  for (int j = 0; j <= (symmetry == Symmetry::real_output ? width / 2 : width - 1); ++j) {
    Values column(height);
    for (int i = 0; i < height; ++i) column[i] = values[(i * width + j * (is_coprime ? height : 1)) % n];
    column = butterfly(column, direction,
                       j == 0 || symmetry == Symmetry::real_input ? symmetry : Symmetry::complex);
    for (int k = 0; k < height; ++k) rows[k][j] = column[k] * root(is_coprime ? 0 : j * k, n, direction);
  }
  const int needed_rows = symmetry == Symmetry::real_input ? height / 2 + 1 : height;
  for (int k = 0; k < needed_rows; ++k)
    rows[k] = butterfly(rows[k], direction,
                        k == 0 || symmetry == Symmetry::real_output ? symmetry : Symmetry::complex);

  const auto result = [&](int k) { return rows[k % height][is_coprime ? k % width : k / height]; };
  Values results(n);
  for (int k = 0; k < n; ++k) results[k] = k % height < needed_rows ? result(k) : conjugate(result(n - k));
  return results;
}

}  // namespace

Values butterfly(Values values, Direction direction, Symmetry symmetry) {
  const auto n = static_cast<int>(values.size());
  for (int k = 0; symmetry == Symmetry::real_output && 2 * k <= n; ++k)
    values[(n - k) % n] = 2 * k % n == 0 ? values[k].re : conjugate(values[k]);

  if (n == 2) {
    values = {values[0] + values[1], values[0] - values[1]};
  } else if (const int factor = first_factor(n); factor < n) {
    values = split(values, factor, direction, symmetry);
  } else {
    values = n < smallest_for_rader ? sum_directly(values, direction)
                                    : convolve_as_rader(values, direction, symmetry);
  }

  for (int k = 0; k < n; ++k) {
    if (symmetry == Symmetry::real_output || (symmetry == Symmetry::real_input && 2 * k % n == 0))
      values[k].im = 0;
    if (symmetry == Symmetry::real_input && 2 * k > n) values[k] = conjugate(values[n - k]);
  }
  return values;
}

int count_instructions(int radix) {
  if (radix <= 2) return 4 * (radix - 1);
  const int height = first_factor(radix);
  const int width = radix / height;
  if (width == 1)
    return radix < smallest_for_rader ? (radix - 1) * (radix + 3)
                                      : 2 * count_instructions(radix - 1) + 3 * radix;
  const int twiddles = std::gcd(height, width) == 1 || radix == 4 ? 0 : (height - 1) * (width - 1);
  return width * count_instructions(height) + height * count_instructions(width) + 2 * twiddles;
}

std::vector<Constant> transform_constants(const std::vector<Constant>& values, Direction direction) {
  const auto n = std::ssize(values);
  if (n == 1) return values;
  Index radix = 2;
  while (n % radix != 0) ++radix;
  std::vector<Constant> roots(n);
  for (Index k = 0; k < n; ++k) roots[k] = root(k, n, direction);
  std::vector<Constant> results(n);
  for (Index j = 0; j < radix; ++j) {
    std::vector<Constant> part(n / radix);
    for (Index i = 0; i < n / radix; ++i) part[i] = values[i * radix + j];
    part = transform_constants(part, direction);
    for (Index k = 0; k < n; ++k) results[k] += part[k % (n / radix)] * roots[j * k % n];
  }
  return results;
}

}  // namespace hyfft::fft
