#include "apps/bench/reference/signal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace app {
namespace {

/// The factor of one field of a batch. It lies between 1 and 2, and far from those of the neighbouring
/// fields.
double multiple_for(Index batch_index) {
  return 1 + std::fmod(static_cast<double>(batch_index) * std::numbers::phi, 1);
}

}  // namespace

Signal Signal::scaled(double scale) const {
  Signal result = *this;
  for (Term& term : result.terms_) term.weight *= scale;
  return result;
}

Signal Signal::transposed(int axis, Index rows) const {
  Signal result = *this;
  result.transposed_rows_ = rows;
  for (Term& term : result.terms_) {
    std::swap(term.factors[axis], term.factors[2]);
    term.factors[1] = [lone = term.factors[1](0)](Index /*row*/) { return lone; };
  }
  return result;
}

std::vector<Box> Signal::cut(const Box& box) const {
  constexpr Index longest = Index{1} << 16;
  const Index most_rows = transposed_rows_ == 0 ? longest : 1;
  const auto [x_end, y_end, z_end] = box.upper;
  std::vector<Box> pieces;
  for (Index x = box.lower[0]; x < x_end; x += longest) {
    for (Index y = box.lower[1]; y < y_end; y += most_rows) {
      for (Index z = box.lower[2]; z < z_end; z += longest) {
        pieces.push_back(
            {{x, y, z},
             {std::min(x + longest, x_end), std::min(y + most_rows, y_end), std::min(z + longest, z_end)}});
      }
    }
  }
  return pieces;
}

std::vector<Signal::Values> Signal::tabulate(const Box& piece, int axis) const {
  const bool is_transposed = transposed_rows_ != 0 && axis == 2;
  const Index count = piece.extents()[axis];
  std::vector<Values> table(count);
#pragma omp parallel for if (count > 1)
  for (Index i = 0; i < count; ++i) {
    const Index along = piece.lower[axis] + i;
    const Index point = is_transposed ? piece.lower[1] + transposed_rows_ * along : along;
    for (int term = 0; term < term_count; ++term) table[i][term] = terms_[term].factors[axis](point);
  }
  return table;
}

template <class T>
void Signal::sample(const Box& box, Index batch, T* values) const {
  const hyfft::Layout dense{box};
  for (const Box& piece : cut(box)) {
    const std::vector<Values> a = tabulate(piece, 0);
    const std::vector<Values> b = tabulate(piece, 1);
    const std::vector<Values> c = tabulate(piece, 2);
    const Index3 extents = piece.extents();
#pragma omp parallel for collapse(3) if (batch * extents[0] * extents[1] > 1)
    for (Index batch_index = 0; batch_index < batch; ++batch_index) {
      for (Index x = 0; x < extents[0]; ++x) {
        for (Index y = 0; y < extents[1]; ++y) {
          Values weights;
          for (int term = 0; term < term_count; ++term)
            weights[term] = multiple_for(batch_index) * terms_[term].weight * a[x][term] * b[y][term];
          T* const row = values + batch_index * box.volume() +
                         dense.offset({piece.lower[0] + x, piece.lower[1] + y, piece.lower[2]});
          for (Index z = 0; z < extents[2]; ++z) {
            Complex sum;
            for (int term = 0; term < term_count; ++term) sum += weights[term] * c[z][term];
            row[z] = narrow<T>(sum);
          }
        }
      }
    }
  }
}

template void Signal::sample(const Box&, Index, float*) const;
template void Signal::sample(const Box&, Index, double*) const;
template void Signal::sample(const Box&, Index, std::complex<float>*) const;
template void Signal::sample(const Box&, Index, std::complex<double>*) const;

}  // namespace app
