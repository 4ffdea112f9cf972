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

  /// For a signal whose only axis longer than 1 is `axis`, returns the grid that has point `i + rows * j` at
  /// (0, i, j).
  [[nodiscard]] Signal transposed(int axis, Index rows) const;

  /// Writes the values of a box, dense and in C order. `T` is a float, a double or a complex of either.
  template <class T>
  void sample(const Box& box, Index batch, T* values) const;

 private:
  using Values = std::array<Complex, term_count>;

  /// Cuts a box into pieces in which each factor depends on only one axis, and is short enough to tabulate.
  [[nodiscard]] std::vector<Box> cut(const Box& box) const;
  [[nodiscard]] std::vector<Values> tabulate(const Box& piece, int axis) const;

  Terms terms_;
  Index transposed_rows_ = 0;
};

}  // namespace app
