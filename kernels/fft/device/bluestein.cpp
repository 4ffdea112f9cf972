#include "kernels/fft/device/bluestein.hpp"

#include <fmt/format.h>

namespace hyfft::fft {
namespace {

/// How many points of a line that array has.
Index count_points(const PassProblem& problem, Role role) {
  const Index n = problem.extents[problem.spans[0]];
  return problem.halved != none && problem.arrays[role].reals == 2 ? n / 2 + 1 : n;
}

Point within_line(const PassProblem& problem, const Point& point, Role role) {
  return point.only_if(point.index[problem.spans[0]] < count_points(problem, role));
}

std::complex<double> chirp_at(Index j, Index n) { return root_of_unity(j * j, 2 * n); }

}  // namespace

Index Bluestein::least_length(const PassProblem& problem) {
  return count_points(problem, source) + count_points(problem, target) - 1;
}

Bluestein::Bluestein(const PassProblem& problem, Index length, ptx::Tables& tables)
    : problem_(problem), span_(problem.spans[0]), length_(length), tables_(tables) {}

// A real field is the real part of the transform of half of its spectrum, if the modes that stand for their
// mirror images too are weighted twice.
Factor Bluestein::chirp(Direction direction, bool is_weighted) const {
  const ptx::Pointer table = tables_.add(fmt::format("chirp {} {}", span_, is_weighted), [&] {
    const Index n = problem_.extents[span_];
    std::vector<std::complex<double>> entries(length_);
    for (Index j = 0; j < n; ++j) entries[j] = chirp_at(j, n) * (is_weighted && 2 * j % n != 0 ? 2.0 : 1.0);
    return entries;
  });
  return [=, span = span_](const Point& point) {
    const ptx::Complex factor = load_entry(table, point.index[span]);
    return direction == Direction::forward ? factor : conjugate(factor);
  };
}

Loader Bluestein::chirped(const Loader& loader) const {
  const bool loads_half = problem_.halved != none && problem_.flow == Flow::reversed;
  return [&problem = problem_, chirped = times(chirp(problem_.direction, loads_half), loader)](
             const Point& point) { return chirped(within_line(problem, point, source)); };
}

Storer Bluestein::chirped(const Storer& storer) const {
  const Direction direction =
      problem_.flow == Flow::there_and_back ? Direction::backward : problem_.direction;
  return [&problem = problem_, chirped = times(chirp(direction, false), storer)](const Point& point,
                                                                                 const ptx::Complex& value) {
    chirped(within_line(problem, point, target), value);
  };
}

Multiplier Bluestein::filter(Direction direction) const {
  const bool is_forward = direction == Direction::forward;
  const ptx::Pointer table = tables_.add(fmt::format("filter {} {}", span_, is_forward), [&] {
    std::vector<std::complex<long double>> taps(length_);
    for (Index j = 1 - count_points(problem_, source); j < count_points(problem_, target); ++j) {
      const std::complex<long double> tap = chirp_at(j, problem_.extents[span_]);
      taps[(j + length_) % length_] = (is_forward ? std::conj(tap) : tap) / static_cast<long double>(length_);
    }
    taps = transform_constants(taps, Direction::forward);
    return std::vector<std::complex<double>>(taps.begin(), taps.end());
  });
  return multiplier_of([table, span = span_](const Point& point) {
    return [=] { return load_entry(table, point.index[span]); };
  });
}

Multiplier Bluestein::between_transforms(const Multiplier& of_problem) const {
  return [&problem = problem_, of_problem](std::span<const Point> points) {
    std::vector<Point> modes;
    for (const Point& point : points) modes.push_back(within_line(problem, point, source));
    return of_problem(modes);
  };
}

}  // namespace hyfft::fft
