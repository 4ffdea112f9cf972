#include "tests/support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace hyfft::test {
namespace {

// The n Fourier sums over points that lie `stride` apart, of a line as long as `roots`. If n has a factor p,
// they are combined from the sums over every p-th point (Cooley-Tukey). `spare` is as long as `sums`.
void sum_line(const Precise* points, Index stride, const std::vector<Precise>& roots, Precise* sums,
              Precise* spare) {
  const Index length = std::ssize(roots);
  const Index n = length / stride;
  Index factor = std::min<Index>(2, n);
  while (n % factor != 0) ++factor;
  const Index rest = n / factor;
  for (Index i = 0; i < factor; ++i) {
    spare[i * rest] = points[i * stride];
    if (rest > 1) sum_line(points + i * stride, stride * factor, roots, spare + i * rest, sums + i * rest);
  }
  for (Index k = 0; k < n; ++k) {
    sums[k] = spare[k % rest];
    for (Index i = 1; i < factor; ++i) sums[k] += spare[i * rest + k % rest] * roots[i * k % n * stride];
  }
}

// Sums over all of `from` along one axis, for the first `outputs` of `length` frequencies.
Grid sum_along(const Grid& from, int axis, Index length, Index outputs, int sign) {
  std::vector<Precise> roots;
  roots.reserve(length);
  for (Index k = 0; k < length; ++k) roots.push_back(std::polar(1.0L, sign * 2 * pi * k / length));
  Index3 size = from.size;
  size[axis] = outputs;
  Grid to(size);
  std::vector<Precise> line(length);
  std::vector<Precise> sums(length);
  std::vector<Precise> spare(length);
  size[axis] = 1;
  for_each_point({{}, size}, [&](Index3 point) {
    for (Index& j = point[axis] = 0; j < from.size[axis]; ++j) line[j] = from[point];
    sum_line(line.data(), 1, roots, sums.data(), spare.data());
    for (Index& k = point[axis] = 0; k < outputs; ++k) to[point] = sums[k];
  });
  return to;
}

// What point j of n adds to mode k of a cosine or sine transform.
long double weight(Kind kind, Index n, Index j, Index k) {
  const auto angle = [](Index numerator, Index denominator) {
    return pi * (numerator % (2 * denominator)) / denominator;
  };
  switch (kind) {
    case Kind::dct1: return (j == 0 || j == n - 1 ? 1 : 2) * std::cos(angle(j * k, n - 1));
    case Kind::dct2: return 2 * std::cos(angle((2 * j + 1) * k, 2 * n));
    case Kind::dct3: return (j == 0 ? 1 : 2) * std::cos(angle(j * (2 * k + 1), 2 * n));
    case Kind::dct4: return 2 * std::cos(angle((2 * j + 1) * (2 * k + 1), 4 * n));
    case Kind::dst1: return 2 * std::sin(angle((j + 1) * (k + 1), n + 1));
    case Kind::dst2: return 2 * std::sin(angle((2 * j + 1) * (k + 1), 2 * n));
    case Kind::dst3: return (j == n - 1 ? 1 : 2) * std::sin(angle((j + 1) * (2 * k + 1), 2 * n));
    default: return 2 * std::sin(angle((2 * j + 1) * (2 * k + 1), 4 * n));
  }
}

Kind inverse_of(Kind kind) {
  switch (kind) {
    case Kind::dct2: return Kind::dct3;
    case Kind::dct3: return Kind::dct2;
    case Kind::dst2: return Kind::dst3;
    case Kind::dst3: return Kind::dst2;
    default: return kind;
  }
}

// Along an axis that is not halved.
Grid transform_along(const Grid& from, int axis, Kind kind, int sign) {
  const Index n = from.size[axis];
  if (kind == Kind::none) return from;
  if (kind == Kind::fourier) return sum_along(from, axis, n, n, sign);
  std::vector<long double> weights(n * n);
  for (Index i = 0; i < n * n; ++i) weights[i] = weight(sign < 0 ? kind : inverse_of(kind), n, i % n, i / n);
  Grid to(from.size);
  for_each_point({{}, to.size}, [&](const Index3& point) {
    Index3 source = point;
    for (source[axis] = 0; source[axis] < n; ++source[axis])
      to[point] += from[source] * weights[point[axis] * n + source[axis]];
  });
  return to;
}

Index3 place_in_whole(Index3 index, const Index3& kept, const Index3& size, const Kinds& kinds,
                      std::optional<int> halved) {
  for (int axis = 0; axis < 3; ++axis) {
    if (kinds[axis] == Kind::fourier && axis != halved && index[axis] >= (kept[axis] + 1) / 2)
      index[axis] += size[axis] - kept[axis];
  }
  return index;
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

std::optional<int> halved_axis_of(bool is_real, const Kinds& kinds, std::optional<int> chosen) {
  for (int axis = 2; is_real && axis >= 0; --axis) {
    if (kinds[axis] == Kind::fourier) return chosen.value_or(axis);
  }
  return std::nullopt;
}

Grid reference_forward(const Grid& field, bool is_real, const Kinds& kinds, std::optional<int> halved) {
  halved = halved_axis_of(is_real, kinds, halved);
  Grid grid = field;
  for (int axis = 2; axis >= 0; --axis) {
    const Index n = field.size[axis];
    grid = axis == halved ? sum_along(grid, axis, n, n / 2 + 1, -1)
                          : transform_along(grid, axis, kinds[axis], -1);
  }
  return grid;
}

Grid reference_backward(const Grid& spectrum, const Index3& size, bool is_real, const Kinds& kinds,
                        std::optional<int> halved) {
  halved = halved_axis_of(is_real, kinds, halved);
  Grid grid = spectrum;
  for (int axis = 0; axis < 3; ++axis) {
    if (axis != halved) grid = transform_along(grid, axis, kinds[axis], 1);
  }
  if (!halved) return grid;
  // Each mode that is not its own mirror image stands for two.
  const int axis = *halved;
  for_each_point({{}, grid.size},
                 [&](const Index3& point) { grid[point] *= 2 * point[axis] % size[axis] == 0 ? 1 : 2; });
  Grid field = sum_along(grid, axis, size[axis], size[axis], 1);
  for (Precise& value : field.values) value = value.real();
  return field;
}

Grid prune(const Grid& spectrum, const Index3& kept, bool is_real, const Kinds& kinds,
           std::optional<int> halved) {
  halved = halved_axis_of(is_real, kinds, halved);
  Grid result(kept);
  for_each_point({{}, kept}, [&](const Index3& index) {
    result[index] = spectrum[place_in_whole(index, kept, spectrum.size, kinds, halved)];
  });
  return result;
}

Grid unprune(const Grid& kept, const Index3& size, bool is_real, const Kinds& kinds,
             std::optional<int> halved) {
  halved = halved_axis_of(is_real, kinds, halved);
  Grid result(size);
  for_each_point({{}, kept.size}, [&](const Index3& index) {
    result[place_in_whole(index, kept.size, size, kinds, halved)] = kept[index];
  });
  return result;
}

Grid resized(const Grid& grid, const Index3& size) {
  Box common;
  std::ranges::transform(grid.size, size, common.upper.begin(), std::ranges::min);
  Grid result(size);
  for_each_point(common, [&](const Index3& point) { result[point] = grid[point]; });
  return result;
}

Grid transposed(const Grid& line, const Index3& size) {
  Grid grid(size);
  for_each_point({{}, size},
                 [&](const Index3& point) { grid[point] = line.values.at(point[1] + size[1] * point[2]); });
  return grid;
}

Grid untransposed(const Grid& grid, const Index3& size) {
  Grid line(size);
  for_each_point({{}, grid.size}, [&](const Index3& point) {
    line.values.at(point[1] + grid.size[1] * point[2]) = grid[point];
  });
  return line;
}

}  // namespace hyfft::test
