// Values on a grid that any rank can work out, for any box.
#pragma once

#include <array>
#include <complex>
#include <vector>

#include "apps/bench/reference/axis.hpp"

namespace app {

/// A sum of a few products a(x) b(y) c(z), each with a weight. The transform of a product is the product of
/// its factors' transforms. The fields of a batch are different multiples of the sum.
class Signal {
 public:
  static constexpr int term_count = 3;
  struct Term {
    Complex weight{};
    std::array<Factor, 3> factors{};
  };
  using Terms = std::array<Term, term_count>;

  explicit Signal(Terms terms) : terms_(std::move(terms)) {}

  [[nodiscard]] Signal scaled(double scale) const;

  /// Of a signal whose only axis longer than 1 is `axis`: the grid with point i + rows * j at (0, i, j).
  [[nodiscard]] Signal transposed(int axis, Index rows) const;

  /// Dense and in C order. `T` is a float, a double or a complex of either.
  template <class T>
  void sample(const Box& box, Index batch, T* values) const;

 private:
  using Values = std::array<Complex, term_count>;

  /// Pieces that are products of their three sides, and whose sides' tables are small.
  [[nodiscard]] std::vector<Box> cut(const Box& box) const;
  [[nodiscard]] std::vector<Values> tabulate(const Box& piece, int axis) const;

  Terms terms_;
  Index transposed_rows_ = 0;
};

}  // namespace app
