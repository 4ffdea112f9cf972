#include "kernels/fft/device/hermitian.hpp"

namespace hyfft::fft {
namespace {

ptx::Predicate is_in_half(const PassProblem& problem, const Point& point) {
  return point.index[problem.halved] <= problem.extents[problem.halved] / 2;
}

ptx::Predicate is_mirror_in_half(const PassProblem& problem, const Point& point) {
  const ptx::Integer& mode = point.index[problem.halved];
  return (mode == 0) | (mode >= (problem.extents[problem.halved] + 1) / 2);
}

/// It exists only if it lies in memory's half.
Point mirror_of(const PassProblem& problem, const Point& point) {
  Point mirror = point.only_if(is_mirror_in_half(problem, point));
  for (const int span : problem.spans) {
    const ptx::Integer& mode = point.index[span];
    const bool is_in_half_only_at_zero = span == problem.halved && 2 * mode.high() < problem.extents[span];
    mirror.index[span] =
        is_in_half_only_at_zero
            ? 0
            : select(mode == 0, 0, problem.extents[span] - mode).within(0, problem.extents[span] - 1);
  }
  return mirror;
}

}  // namespace

// Where memory holds both a mode and its mirror image, their mean drops the part that is not Hermitian.
Loader halved(const PassProblem& problem, const Loader& loader) {
  return [&problem, loader](const Point& point) {
    const Loading mode = loader(point.only_if(is_in_half(problem, point)));
    const Loading image = loader(mirror_of(problem, point));
    return [=, &problem] {
      const ptx::Predicate has_both = is_in_half(problem, point) & is_mirror_in_half(problem, point);
      return (mode() + conjugate(image())) * select(has_both, ptx::Real(0.5), ptx::Real(1));
    };
  };
}

Storer halved(const PassProblem& problem, const Storer& storer) {
  return [&problem, storer](const Point& point, const ptx::Complex& value) {
    storer(point.only_if(is_in_half(problem, point)), value);
    storer(mirror_of(problem, point).only_if(point.lacks_mirror), conjugate(value));
  };
}

}  // namespace hyfft::fft
