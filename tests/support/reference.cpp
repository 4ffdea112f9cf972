#include "tests/support/reference.hpp"

#include <numbers>
#include <random>

namespace hyfft::test {
namespace {

// Sums over all of `from` along one axis, for the first `outputs` of `length` frequencies.
Grid sum_along(const Grid& from, int axis, Index length, Index outputs, int sign) {
  std::vector<Precise> roots;
  roots.reserve(length);
  for (Index k = 0; k < length; ++k)
    roots.push_back(std::polar(1.0L, sign * 2 * std::numbers::pi_v<long double> * k / length));
  Index3 size = from.size;
  size[axis] = outputs;
  Grid to(size);
  for_each_point({{}, size}, [&](const Index3& point) {
    Precise sum;
    Index3 source = point;
    Index turn = 0;
    for (source[axis] = 0; source[axis] < from.size[axis]; ++source[axis]) {
      sum += from[source] * roots[turn];
      turn += point[axis] - (turn + point[axis] >= length ? length : 0);
    }
    to[point] = sum;
  });
  return to;
}

}  // namespace

void for_each_point(const Box& box, const std::function<void(const Index3&)>& visit) {
  for (Index x = box.lower[0]; x < box.upper[0]; ++x) {
    for (Index y = box.lower[1]; y < box.upper[1]; ++y) {
      for (Index z = box.lower[2]; z < box.upper[2]; ++z) visit({x, y, z});
    }
  }
}

Grid random_grid(const Index3& size, bool is_real, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Grid grid(size);
  for (Precise& value : grid.values) value = {uniform(random), is_real ? 0 : uniform(random)};
  return grid;
}

Grid reference_forward(const Grid& field, bool is_real) {
  const auto [x, y, z] = field.size;
  return sum_along(sum_along(sum_along(field, 2, z, is_real ? z / 2 + 1 : z, -1), 1, y, y, -1), 0, x, x, -1);
}

Grid reference_backward(const Grid& spectrum, const Index3& size, bool is_real) {
  const auto [x, y, z] = size;
  Grid rows = sum_along(sum_along(spectrum, 0, x, x, 1), 1, y, y, 1);
  if (!is_real) return sum_along(rows, 2, z, z, 1);
  // Each mode that is not its own mirror image stands for two.
  for_each_point({{}, rows.size},
                 [&](const Index3& point) { rows[point] *= 2 * point[2] % size[2] == 0 ? 1 : 2; });
  Grid field = sum_along(rows, 2, z, z, 1);
  for (Precise& value : field.values) value = value.real();
  return field;
}

namespace {

Index3 place_in_whole(Index3 index, const Index3& kept, const Index3& size, bool is_halved) {
  for (int axis = 0; axis < (is_halved ? 2 : 3); ++axis) {
    if (index[axis] >= (kept[axis] + 1) / 2) index[axis] += size[axis] - kept[axis];
  }
  return index;
}

}  // namespace

Grid prune(const Grid& spectrum, const Index3& kept, bool is_halved) {
  Grid result(kept);
  for_each_point({{}, kept}, [&](const Index3& index) {
    result[index] = spectrum[place_in_whole(index, kept, spectrum.size, is_halved)];
  });
  return result;
}

Grid unprune(const Grid& kept, const Index3& size, bool is_halved) {
  Grid result(size);
  for_each_point({{}, kept.size}, [&](const Index3& index) {
    result[place_in_whole(index, kept.size, size, is_halved)] = kept[index];
  });
  return result;
}

}  // namespace hyfft::test
