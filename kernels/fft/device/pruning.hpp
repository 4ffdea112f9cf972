// Pruning: dropped modes are not stored, and are loaded as zeros.
#pragma once

#include "kernels/fft/device/point.hpp"

namespace hyfft::fft {

/// Where a mode lies in an array of the kept ones.
inline Point among_kept(const PassProblem& problem, Point point) {
  for (const int span : problem.spans) {
    const Gap& gap = problem.gaps[span];
    if (gap.length == 0) continue;
    const ptx::Integer mode = point.mode(problem, problem.axis_of(span));
    const ptx::Predicate is_after = gap.is_closed ? mode >= gap.start + gap.length : false;
    const int neighbours = span == rest && problem.first_factor > 1 ? problem.split_axis : span;
    point =
        point.only_if((mode < gap.start) | is_after)
            .moved_to(neighbours, point.index[neighbours] - select(is_after, ptx::Integer(gap.length), 0));
  }
  return point;
}

/// It wraps a loader or a storer.
template <class End>
End pruned(const PassProblem& problem, const End& end) {
  return [&problem, end](const Point& point, const auto&... value) {
    return end(among_kept(problem, point), value...);
  };
}

}  // namespace hyfft::fft
