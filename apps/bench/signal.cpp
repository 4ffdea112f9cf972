#include "apps/bench/signal.hpp"

#include <algorithm>
#include <numbers>
#include <random>

namespace app {
namespace {

using Precise = std::complex<long double>;

// A direct sum costs a factor's length times its nonzero entries, so very long factors have fewer of those.
constexpr Index most_products = Index{1} << 24;
constexpr Index fewest_nonzeros = 8;

std::vector<std::complex<double>> direct_transform(const std::vector<std::complex<double>>& values) {
  const Index n = std::ssize(values);
  std::vector<Precise> roots(n);
  for (Index k = 0; k < n; ++k) roots[k] = std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k / n);
  std::vector<Precise> sums(n);
  for (Index j = 0; j < n; ++j) {
    if (values[j] == 0.0) continue;
    for (Index k = 0; k < n; ++k) sums[k] += Precise(values[j]) * roots[j * k % n];
  }
  return {sums.begin(), sums.end()};
}

std::vector<std::complex<double>> direct_convolution(const std::vector<std::complex<double>>& values,
                                                     const std::vector<std::complex<double>>& weights) {
  const Index n = std::ssize(values);
  std::vector<Precise> sums(n);
  for (Index j = 0; j < n; ++j) {
    if (weights[j] == 0.0) continue;
    for (Index k = 0; k < n; ++k) sums[(j + k) % n] += Precise(weights[j]) * Precise(values[k]);
  }
  return {sums.begin(), sums.end()};
}

}  // namespace

Signal Signal::random(const Index3& size, bool is_real) {
  std::mt19937_64 random(size[0] + size[1] + size[2]);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Signal signal;
  for (std::array<Factor, 3>& term : signal.factors_) {
    for (int axis = 0; axis < 3; ++axis) {
      Factor& factor = term[axis];
      factor.resize(size[axis]);
      const Index nonzeros = std::min(size[axis], std::max(fewest_nonzeros, most_products / size[axis]));
      for (Index i = 0; i < nonzeros; ++i) factor[i] = {uniform(random), is_real ? 0 : uniform(random)};
      std::ranges::shuffle(factor, random);
    }
  }
  return signal;
}

// Its points lie far apart, so that neighbouring modes differ and a table that is read amiss shows.
Signal Signal::stencil(const Index3& size) {
  constexpr int pairs = 4;
  std::mt19937_64 random(size[0] + size[1] + size[2]);
  std::uniform_real_distribution<double> uniform(-0.25, 0.25);
  Signal signal;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::array<Factor, 3>& term : signal.factors_) term[axis].resize(size[axis]);
    Factor& factor = signal.factors_[0][axis];
    factor[0] = 1;
    for (int pair = 0; pair < pairs; ++pair) {
      const std::size_t offset = random() % factor.size();
      const double weight = uniform(random);
      factor[offset] += weight;
      factor[(factor.size() - offset) % factor.size()] += weight;
    }
  }
  return signal;
}

Signal Signal::convolved_with(const Signal& stencil) const {
  Signal result = *this;
  for (std::array<Factor, 3>& term : result.factors_)
    std::ranges::transform(term, stencil.factors_[0], term.begin(), direct_convolution);
  return result;
}

Signal Signal::pruned(const Index3& kept, bool is_real) const {
  Signal result = *this;
  for (std::array<Factor, 3>& term : result.factors_) {
    for (int axis = 0; axis < (is_real ? 2 : 3); ++axis) {
      if (kept[axis] != 0)
        term[axis].erase(term[axis].begin() + (kept[axis] + 1) / 2, term[axis].end() - kept[axis] / 2);
    }
  }
  return result;
}

Signal Signal::smoothed(const Index3& kept, bool is_real) const {
  constexpr Index longest = 16384;
  Signal result = *this;
  for (std::array<Factor, 3>& term : result.factors_) {
    for (int axis = 0; axis < 3; ++axis) {
      if (kept[axis] == 0) continue;
      const Index n = std::ssize(term[axis]);
      if (n > longest) fail("--kept can be checked only on axes of up to {} points", longest);
      const Index highest = is_real && axis == 2 ? kept[axis] - 1 : (kept[axis] - 1) / 2;
      Factor modes = direct_transform(term[axis]);
      for (Index k = 0; k < n; ++k)
        modes[k] = std::min(k, n - k) <= highest ? std::conj(modes[k]) / static_cast<double>(n) : 0;
      std::ranges::transform(direct_transform(modes), term[axis].begin(),
                             [](auto value) { return std::conj(value); });
    }
  }
  return result;
}

Signal Signal::spectrum() const {
  Signal result = *this;
  for (std::array<Factor, 3>& term : result.factors_)
    std::ranges::transform(term, term.begin(), direct_transform);
  return result;
}

}  // namespace app
