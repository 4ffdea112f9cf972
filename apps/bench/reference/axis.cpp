#include "apps/bench/reference/axis.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numbers>

namespace app {
namespace {

constexpr Index fine_steps = 8192;

/// Lists the first `count` of every `step`-th root of unity of that `order`, clockwise from 1.
std::vector<Complex> list_roots(Index order, Index step, Index count) {
  const long double angle = -2 * std::numbers::pi_v<long double> / static_cast<long double>(order);
  std::vector<Complex> roots(count);
  for (Index i = 0; i < count; ++i) roots[i] = std::polar(1.0L, angle * static_cast<long double>(i * step));
  return roots;
}

}  // namespace

Axis::Axis(const Grid& grid, int axis)
    : kind_(definition_of(grid.kinds[axis])),
      points_(grid.size[axis]),
      support_(grid.field_size()[axis]),
      modes_(grid.spectrum_size()[axis]),
      is_halved_(grid.halved_axis == axis),
      is_pruned_(modes_ < grid.unpruned_size()[axis]),
      coarse_roots_(list_roots(4 * period_, fine_steps, 4 * period_ / fine_steps + 1)),
      fine_roots_(list_roots(4 * period_, 1, std::min(fine_steps, 4 * period_))) {}

Axis::Definition Axis::definition_of(hyfft::Kind kind) {
  using enum Basis;
  constexpr std::array<Definition, kind_names.size()> definitions{{
      {exponential, 0, 0},  // fourier
      {cosine, 0, 0, -1},   // dct1
      {cosine, 1, 0},       // dct2
      {cosine, 0, 1},       // dct3
      {cosine, 1, 1},       // dct4
      {sine, 2, 2, 1},      // dst1
      {sine, 1, 2},         // dst2
      {sine, 2, 1},         // dst3
      {sine, 1, 1},         // dst4
      {none, 0, 0},
  }};
  return definitions.at(static_cast<std::size_t>(kind));
}

Index Axis::find_period() const {
  if (kind_.basis == Basis::none) return 1;
  if (kind_.basis == Basis::exponential) return points_;
  return 2 * (points_ + kind_.surplus);
}

Index Axis::frequency(Index index) const {
  const bool is_negative = kind_.basis == Basis::exponential && !is_halved_ && 2 * index >= modes_;
  return 2 * (is_negative ? index - modes_ + points_ : index) + kind_.q;
}

Complex Axis::root(Index position, Index frequency) const {
  // Both are below 2^32, so their product needs all 64 bits.
  const std::uint64_t steps = static_cast<std::uint64_t>(position) * frequency % (4 * period_);
  return coarse_roots_[steps / fine_steps] * fine_roots_[steps % fine_steps];
}

Complex Axis::basis_function_of(Complex root) const {
  if (kind_.basis == Basis::exponential) return root;
  return kind_.basis == Basis::cosine ? root.real() : -root.imag();
}

Complex Axis::forward(const RandomSequence& field, Index index) const {
  if (kind_.basis == Basis::none) return field[index];
  const Index k = frequency(index);
  Complex sum = field.polynomial([&](Index points) { return root(2 * points, k); });
  if (kind_.basis == Basis::exponential) return sum;

  const Index last = points_ - 1;
  sum *= 2.0 * root(position(0), k);
  if (position(0) == 0) sum -= field[0];
  if (position(last) == period_) sum -= padded(field, last) * root(period_, k);
  return basis_function_of(sum);
}

Complex Axis::backward(const Factor& spectrum, Index point) const {
  const bool is_mirrored = kind_.basis != Basis::exponential || is_halved_;
  return careful_sum(modes_, [&](Index index) {
    const Index k = frequency(index);
    const double images = is_mirrored && !is_on_mirror(k) ? 2 : 1;
    return images * spectrum(index) * std::conj(basis_function_of(root(position(point), k)));
  });
}

Complex Axis::continued(const Factor& field, Index point) const {
  if (point >= 0 && point < points_) return field(point);
  if (kind_.basis == Basis::exponential) return field((point % points_ + points_) % points_);

  const bool is_odd_at_start = kind_.basis == Basis::sine;
  const bool is_odd_at_end = is_odd_at_start != (kind_.q == 1);
  const Index mirror = point < 0 ? 0 : period_;
  const Index image = mirror - point - kind_.p;
  if (image == point) return 0;  // a point on an odd mirror is not stored
  const bool is_odd = point < 0 ? is_odd_at_start : is_odd_at_end;
  return is_odd ? -continued(field, image) : continued(field, image);
}

double Axis::response(Index distance, Index index) const {
  return 2 * root(2 * distance, frequency(index)).real();
}

}  // namespace app
