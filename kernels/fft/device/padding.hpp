// Zero padding: the points beyond a field's support are loaded as zeros, and are not stored.
#pragma once

#include "kernels/fft/device/point.hpp"

namespace hyfft::fft {

inline Point within_support(const PassProblem& problem, Point point) {
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (problem.support[axis] != 0)
      point = point.only_if(point.position(problem, axis) < problem.support[axis]);
  }
  return point;
}

/// It wraps a loader or a storer.
template <class End>
End padded(const PassProblem& problem, const End& end) {
  return [&problem, end](const Point& point, const auto&... value) {
    return end(within_support(problem, point), value...);
  };
}

}  // namespace hyfft::fft
