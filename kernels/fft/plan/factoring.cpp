#include "kernels/fft/plan/factoring.hpp"

#include <algorithm>
#include <utility>

#include "kernels/fft/plan/radices.hpp"

namespace hyfft::fft {
namespace {

constexpr Index longest_span = 8192;
constexpr Index most_lines = Index{1} << 29;  // batch columns and blocks are counted in 31 bits

std::optional<std::pair<RealToReal, Flow>> form_of(Kind kind) {
  switch (kind) {
    case Kind::dct1: return {{RealToReal::cosine_1, Flow::onward}};
    case Kind::dst1: return {{RealToReal::sine_1, Flow::onward}};
    case Kind::dct2: return {{RealToReal::cosine_2, Flow::onward}};
    case Kind::dst2: return {{RealToReal::sine_2, Flow::onward}};
    case Kind::dct3: return {{RealToReal::cosine_2, Flow::reversed}};
    case Kind::dst3: return {{RealToReal::sine_2, Flow::reversed}};
    default: return std::nullopt;
  }
}

/// Whether nothing but the direction tells its field from its spectrum.
bool is_plain(const PassProblem& problem) {
  return problem.halved == none && !problem.has_split_twiddles() && problem.four_step_length == 0 &&
         !problem.pads() && std::ranges::none_of(problem.gaps, &Gap::length);
}

}  // namespace

Factoring::Factoring(const StepShape& shape, const AxisOrder& order, Index factor)
    : shape_(shape), order_(order) {
  std::ranges::copy(shape.size, extents_.begin());
  extents_[rest] = shape.size[order[1]] / factor;
  extents_[order[1]] = factor;
}

bool Factoring::fits_in_spectrum(Group done) const {
  return std::ranges::all_of(
      in_order(), [&](int dimension) { return extent(dimension, done) <= extent(dimension, ~Group()); });
}

bool Factoring::pads(Group group) const {
  return std::ranges::any_of(
      in_order(), [&](int dimension) { return group[dimension] && shape_.support[axis_of(dimension)] != 0; });
}

Strides Factoring::factored(const Coordinates& strides, Element element, bool is_field) const {
  Strides all{};
  std::ranges::transform(strides, all.begin(),
                         [&](Index stride) { return Stride{stride * size_of(element), 1}; });
  all[rest] = all[order_[1]];
  const Index inner = extents_[is_field ? rest : order_[1]];
  all[is_field ? order_[1] : rest] = {all[rest].bytes * inner, inner};
  return all;
}

// The planes of a fused launch's ring are its slowest dimension, whatever the order of the spectrum.
std::pair<Strides, Index> Factoring::lay_out(Group done, Group next, Group aligned, Index alignment) const {
  if (is_pruned_in_factors() && aligned[rest]) aligned.set(order_[1]);
  const Coordinates& model = spectrum_piece(shape_).strides;
  ByDimension<int> fastest_first = in_order();
  std::ranges::stable_sort(fastest_first, {}, [&](int dimension) {
    const int axis = axis_of(dimension);
    const bool has_components = model[batch_axis] == 1 && shape_.size[batch_axis] > 1;
    return std::pair(axis == batch_axis ? !has_components : shape_.size[axis] == 1,
                     axis == batch_axis && !has_components ? std::numeric_limits<Index>::max() : model[axis]);
  });
  Strides strides{};
  Index bytes = size_of(shape_.spectrum_element());
  for (bool is_first = true; const int dimension : fastest_first) {
    const Index points =
        std::max(extent(dimension, done), is_whole_axis(dimension) ? extent(dimension, done | next) : 0);
    const bool is_rounded_up = points > 1 && !std::exchange(is_first, false);
    const Index unit = aligned[dimension] ? line_bytes : alignment;
    strides[dimension].bytes = is_rounded_up ? round_up(bytes, unit) : bytes;
    bytes = strides[dimension].bytes * points;
  }
  if (is_pruned_in_factors()) strides[rest].bytes = strides[order_[1]].bytes * extents_[order_[1]];
  return {strides, bytes};
}

std::optional<PassProblem> Factoring::make_pass_problem(Group group, Flow flow,
                                                        const std::array<Addressing, roles>& arrays,
                                                        bool is_fused) const {
  PassProblem problem{.real_bytes = static_cast<int>(size_of(real_of(shape_.load.element))),
                      .flow = flow,
                      .direction = shape_.direction,
                      .arrays = arrays,
                      .split_axis = order_[1],
                      .first_factor = extents_[order_[1]],
                      .four_step_length = group[rest] ? shape_.four_step_twiddle.length : 0};
  if (!shape_.multipliers.empty())
    problem.direction = flow == Flow::reversed ? Direction::backward : Direction::forward;
  Group done;
  for (const int dimension : in_order()) {
    if (group[dimension]) problem.spans.push_back(dimension);
    done.set(dimension, problem.spans.empty());
    problem.extents[dimension] = group[dimension] ? extents_[dimension] : extent(dimension, done);
  }
  for (const int span : problem.spans) {
    add_gap(problem, span);
    if (span != rest || is_whole_axis(rest)) problem.support[axis_of(span)] = shape_.support[axis_of(span)];
  }
  add_columns_and_loops(problem, is_fused);
  if (!choose_transform(problem) ||
      problem.count(problem.columns) * problem.count(problem.loops) > most_lines)
    return std::nullopt;

  // A table with no sums is a multiplier like any other.
  if (flow == Flow::there_and_back && shape_.influence &&
      (arrays[multiplier].reals == 0 || shape_.influence->sums))
    problem.solve = shape_.influence;
  if (flow == Flow::reversed && is_plain(problem)) problem.flow = Flow::onward;
  return problem;
}

// False if the spans are too long, or their prime factors too large.
bool Factoring::choose_transform(PassProblem& problem) const {
  if (const std::optional axis = shape_.trigonometric_axis()) {
    const std::optional form = form_of(shape_.kind_in_effect(*axis));
    if (!form) return false;
    problem.real_to_real = form->first;
    problem.flow = form->second;
  }
  for (const int span : problem.spans) {
    if (problem.real_to_real || shape_.is_halved(problem.axis_of(span))) problem.halved = span;
    if (problem.length(span) > longest_span) return false;
    problem.needs_bluestein |= largest_prime_factor(problem.length(span)) > largest_radix(problem.real_bytes);
  }
  return !problem.needs_bluestein || (problem.spans.size() == 1 && !problem.real_to_real);
}

void Factoring::add_gap(PassProblem& problem, int span) const {
  const int axis = problem.axis_of(span);
  if (shape_.kept[axis] == 0 || (span != rest && extents_[span] < shape_.size[axis])) return;
  const Index negatives = shape_.kept_negatives(axis);
  problem.gaps[span] = {shape_.kept[axis] - negatives, shape_.size[axis] - shape_.kept[axis], negatives > 0};
}

// The batch columns lie along the dimension with the least stride, and run on into those that continue it.
void Factoring::add_columns_and_loops(PassProblem& problem, bool is_fused) const {
  const auto stride = [&](int dimension, Role role) { return problem.arrays[role].strides[dimension].bytes; };
  const auto counts_planes = [&](int dimension) {
    return is_fused && (dimension == plane_axis() || dimension == batch_axis);
  };
  for (const int dimension : in_order()) {
    if (problem.extents[dimension] > 1 && std::ranges::count(problem.spans, dimension) == 0)
      problem.loops.push_back(dimension);
  }
  std::ranges::stable_sort(problem.loops, {}, [&](int dimension) {
    return counts_planes(dimension) ? std::numeric_limits<Index>::max()
                                    : std::min(stride(dimension, source), stride(dimension, target));
  });
  const auto continues_columns = [&](int dimension) {
    return problem.columns.empty() || std::ranges::all_of(std::array{source, target}, [&](Role role) {
             return stride(dimension, role) ==
                    problem.count(problem.columns) * stride(problem.columns[0], role);
           });
  };
  while (!problem.loops.empty() && !counts_planes(problem.loops[0]) && continues_columns(problem.loops[0])) {
    problem.columns.push_back(problem.loops[0]);
    problem.loops.erase(problem.loops.begin());
  }
}

Index Factoring::extent(int dimension, Group done) const {
  const int axis = axis_of(dimension);
  const Index kept = shape_.kept_spectrum().extent(axis);
  if (axis == order_[1] && is_pruned_in_factors() && done[rest]) return dimension == rest ? 1 : kept;
  if (!is_whole_axis(dimension)) return extents_[dimension];
  return done[dimension] ? kept : shape_.field().extent(axis);
}

}  // namespace hyfft::fft
