// A random field whose spectrum, and convolution with a stencil, are known without an FFT, at any point and
// on any rank.
#pragma once

#include <array>
#include <complex>
#include <vector>

#include "apps/common.hpp"

namespace app {

/// A sum of a few products a(x) b(y) c(z). The transform of a product is the product of its factors'
/// transforms.
class Signal {
 public:
  /// The same on every rank.
  static Signal random(const Index3& size, bool is_real);

  /// One product with a few points on each axis. It is real and even, so its spectrum is real too.
  static Signal stencil(const Index3& size);

  /// By direct sums in long double. The convolution is circular.
  [[nodiscard]] Signal spectrum() const;
  [[nodiscard]] Signal convolved_with(const Signal& stencil) const;

  /// Of a spectrum: its lowest modes side by side, as `Problem::kept` has them.
  [[nodiscard]] Signal pruned(const Index3& kept, bool is_real) const;
  /// Of a field: without the modes that such pruning drops, and without their mirror images.
  [[nodiscard]] Signal smoothed(const Index3& kept, bool is_real) const;

  /// Dense and in C order.
  template <class T>
  [[nodiscard]] std::vector<T> sample(const Box& box, double scale) const {
    std::vector<T> values(box.volume());
    const Index3 extents = box.extents();
#pragma omp parallel for
    for (Index row = 0; row < extents[0] * extents[1]; ++row) {
      std::array<std::complex<double>, terms> weights{};
      for (int term = 0; term < terms; ++term) {
        weights[term] = scale * factors_[term][0][box.lower[0] + row / extents[1]] *
                        factors_[term][1][box.lower[1] + row % extents[1]];
      }
      for (Index z = 0; z < extents[2]; ++z) {
        std::complex<double> sum;
        for (int term = 0; term < terms; ++term) sum += weights[term] * factors_[term][2][box.lower[2] + z];
        values[row * extents[2] + z] = narrow<T>(sum);
      }
    }
    return values;
  }

 private:
  static constexpr int terms = 3;
  using Factor = std::vector<std::complex<double>>;

  std::array<std::array<Factor, 3>, terms> factors_;
};

}  // namespace app
