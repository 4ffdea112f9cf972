// The seam of a pass: a loader feeds the butterflies, and a storer takes their results. A feature of the
// kernel wraps the loader or the storer of an array, as pruning and Hermitian symmetry do.
#pragma once

#include <functional>
#include <span>

#include "kernels/fft/device/butterfly.hpp"
#include "kernels/fft/device/pass_problem.hpp"
#include "kernels/ptx/tables.hpp"

namespace hyfft::fft {

/// A position in the field or a frequency in the spectrum.
struct Point {
  ByDimension<ptx::Integer> index{};
  /// One that does not exist is loaded as zero, and not stored.
  ptx::Predicate exists = true;
  /// In a real pass: no butterfly of the tile has the mirror image of this frequency.
  ptx::Predicate lacks_mirror = false;

  [[nodiscard]] Point only_if(const ptx::Predicate& condition) const {
    return {index, exists & condition, lacks_mirror};
  }
  [[nodiscard]] Point moved_to(int dimension, const ptx::Integer& other) const {
    Point moved = *this;
    moved.index[dimension] = other;
    return moved;
  }

  /// Its position along an axis of the field.
  [[nodiscard]] ptx::Integer position(const PassProblem& problem, int axis) const {
    return axis == problem.split_axis ? index[axis] * problem.extents[rest] + index[rest] : index[axis];
  }
  /// Its frequency along an axis of the grid.
  [[nodiscard]] ptx::Integer mode(const PassProblem& problem, int axis) const {
    return axis == problem.split_axis ? index[axis] + index[rest] * problem.first_factor : index[axis];
  }
};

/// A thread starts all of its loads before it computes anything, to keep the memory busy. So a loader writes
/// the loads, and returns what writes the rest.
using Loading = std::function<ptx::Complex()>;
using Loader = std::function<Loading(const Point&)>;
using Storer = std::function<void(const Point&, const ptx::Complex&)>;

/// What comes between the two transforms of a convolution. It too starts its loads first, and it gets all
/// points of a butterfly at once.
using Multiplying = std::function<void(Values&)>;
using Multiplier = std::function<Multiplying(std::span<const Point>)>;

/// A factor that depends on the point.
using Factor = std::function<ptx::Complex(const Point&)>;

inline Loader times(const Factor& factor, const Loader& loader) {
  return
      [=](const Point& point) { return [=, loading = loader(point)] { return loading() * factor(point); }; };
}

inline Storer times(const Factor& factor, const Storer& storer) {
  return [=](const Point& point, const ptx::Complex& value) {
    if (!point.exists.is_never()) storer(point, value * factor(point));
  };
}

/// Multiplies by what the loader gives.
inline Multiplier multiplier_of(const Loader& loader) {
  return [=](std::span<const Point> points) {
    std::vector<Loading> factors;
    for (const Point& point : points) factors.push_back(loader(point));
    return [=](Values& values) {
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = values[i] * factors[i]();
    };
  };
}

}  // namespace hyfft::fft
