#include "apps/bench/reference/sequence.hpp"

#include <algorithm>

namespace app {
namespace {

constexpr Index longest_with_one_digit = 2048;
constexpr Index small_radix = 8;  // a larger one costs more; a smaller one makes the spectrum less even

double random_weight(std::mt19937_64& random) {
  const double size = std::uniform_real_distribution<double>(0.5, 1.5)(random);
  return random() % 2 == 0 ? size : -size;
}

}  // namespace

RandomSequence::RandomSequence(Index length, std::mt19937_64& random) {
  const Index radix = length <= longest_with_one_digit ? length : small_radix;
  for (Index place = 1; place < length; place *= radix) {
    const Index highest = (length - 1) / place;
    std::vector<double> weights(std::min(radix, highest + 1));
    std::ranges::generate(weights, [&] { return random_weight(random); });
    digits_.push_back({place, highest % radix, std::move(weights)});
  }
}

double RandomSequence::operator[](Index index) const {
  double product = 1;
  for (const IndexDigit& digit : digits_) {
    product *= digit.weights[index % std::ssize(digit.weights)];
    index /= std::ssize(digit.weights);
  }
  return product;
}

Complex RandomSequence::polynomial(const std::function<Complex(Index)>& power) const {
  if (digits_.size() == 1) {
    const std::vector<double>& entries = digits_.front().weights;
    return careful_sum(std::ssize(entries), [&](Index j) { return entries[j] * power(j); });
  }
  // Two sums over the digits so far: one over all of their values, and one over the values up to those of the
  // last index.
  Complex all = 1;
  Complex up_to_last = 1;
  for (const IndexDigit& digit : digits_) {
    const Complex step = power(digit.place);
    Complex phase = 1;
    Complex sum = 0;
    for (Index value = 0; value < std::ssize(digit.weights); ++value) {
      const Complex term = phase * digit.weights[value];
      if (value == digit.last) up_to_last = sum * all + term * up_to_last;
      sum += term;
      phase *= step;
    }
    all *= sum;
  }
  return up_to_last;
}

}  // namespace app
