#include "kernels/fft/plan/pass_problem.hpp"

#include <algorithm>
#include <utility>

namespace hyfft::fft {
namespace {

constexpr Index longest_row = 8192;
constexpr Index longest_column = 4096;
constexpr Index most_lines = Index{1} << 29;  // batch columns and blocks are counted in 31 bits

std::optional<std::pair<RealToRealKind, PassDirection>> form_of(Kind kind) {
  switch (kind) {
    case Kind::dct1: return {{cosine_1, onward}};
    case Kind::dst1: return {{sine_1, onward}};
    case Kind::dct2: return {{cosine_2, onward}};
    case Kind::dst2: return {{sine_2, onward}};
    case Kind::dct3: return {{cosine_2, reversed}};
    case Kind::dst3: return {{sine_2, reversed}};
    default: return std::nullopt;
  }
}

bool counts_any_points(const KernelConfig& config) {
  return std::ranges::any_of(config.accesses, &ArrayAccess::counts_points);
}

// Merges the run into the last loop if it continues that in every array. Where a view counts points, only the
// loop over batch columns can stand for two dimensions.
void add_loop(PassProblem& problem, const Run& run, bool may_merge) {
  KernelConfig& config = problem.config;
  const auto runs_on = [&](Role role) {
    const Run& inner = problem.loops.back();
    const bool are_batch_columns =
        config.column_span == 0 && problem.loops.size() == 1 && config.column_wrap_axis == 0;
    return run.strides[role].bytes == inner.extent * inner.strides[role].bytes &&
           (config.accesses[role].counts_points == 0 || (are_batch_columns && run.strides[role].points == 1));
  };
  if (!may_merge || problem.loops.empty() ||
      !std::ranges::all_of(std::array{source, target, multiplier, places}, runs_on)) {
    problem.loops.push_back(run);
    return;
  }
  if (counts_any_points(config)) {
    config.column_wrap_axis = run.axis;
    problem.row = problem.loops.back().extent;
  }
  problem.loops.back().extent *= run.extent;
}

void name_axes(PassProblem& problem, bool has_batch) {
  KernelConfig& config = problem.config;
  for (std::size_t i = 0; i < problem.loops.size(); ++i) config.loop_axes[i] = problem.loops[i].axis;
  for (int i = 0; i < max_spans; ++i)
    config.span_axes[i] = i == config.column_span ? problem.loops[0].axis : problem.spans[i].axis;
  config.has_batch = has_batch ? 1 : 0;
}

bool has_contiguous_runs(const PassProblem& problem) {
  const KernelConfig& config = problem.config;
  if (config.column_span == 0 && (problem.loops.empty() || problem.loops[0].axis != 0)) return false;
  const Run& run = config.column_span == 0 ? problem.loops[0] : problem.spans[0];
  const auto is_contiguous = [&](Role role) {
    return config.accesses[role].cut_axes != 0 ||
           run.strides[role].bytes == Index{config.real_bytes} * reals_in(config, role);
  };
  return is_contiguous(source) && is_contiguous(target) && is_contiguous(multiplier);
}

bool is_within_limits(const PassProblem& problem) {
  Index lines = 1;
  for (const Run& loop : problem.loops) lines *= loop.extent;
  if (problem.loops.size() > max_loops || lines > most_lines || problem.spans[0].extent > longest_row)
    return false;

  const auto is_near = [](const Run& run) {
    return std::ranges::max(run.strides, {}, &Stride::bytes).bytes <= max_stride;
  };
  return std::ranges::all_of(problem.spans, is_smooth, &Run::extent) &&
         std::all_of(problem.spans.begin() + 1, problem.spans.end(),
                     [&](const Run& span) { return span.extent <= longest_column && is_near(span); }) &&
         (problem.config.column_span <= 0 || is_near(problem.loops[0]));
}

}  // namespace

Factoring::Factoring(const StepShape& shape, const AxisOrder& order, Index factor)
    : shape_(shape), order_(order) {
  std::ranges::copy(shape.size, extents_.begin());
  extents_[rest] = shape.size[order[1]] / factor;
  extents_[order[1]] = factor;
}

bool Factoring::is_like_spectrum(Group done) const {
  return std::ranges::all_of(
      fastest_first(), [&](int dimension) { return extent(dimension, done) == extent(dimension, ~Group()); });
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

std::pair<Strides, Index> Factoring::lay_out(Group done, Group aligned) const {
  if (is_pruned_in_factors() && aligned[rest]) aligned.set(order_[1]);
  Strides strides{};
  Index bytes = size_of(shape_.spectrum_element());
  for (const int dimension : fastest_first()) {
    const Index points = extent(dimension, done);
    strides[dimension].bytes =
        aligned[dimension] && points > 1 ? divide_up(bytes, line_bytes) * line_bytes : bytes;
    bytes = strides[dimension].bytes * points;
  }
  if (is_pruned_in_factors()) strides[rest].bytes = strides[order_[1]].bytes * extents_[order_[1]];
  return {strides, bytes};
}

std::optional<PassProblem> Factoring::make_pass_problem(Group group, PassDirection flow,
                                                        std::array<Addressing, roles> arrays,
                                                        bool is_fused) const {
  PassProblem problem{.config = start_config(group, flow),
                      .is_split = group[order_[1]] && extents_[rest] > 1};
  KernelConfig& config = problem.config;
  if (shape_.trigonometric_axis() && config.r2r_kind == none) return std::nullopt;
  config.table_reals = arrays[multiplier].reals;
  for (const Role role : {source, target}) {
    config.accesses[role].cut_axes = arrays[role].cut_axes;
    config.accesses[role].counts_points = arrays[role].cut_axes != 0 ? 1 : 0;
    config.accesses[role].has_narrow_subarrays = arrays[role].has_narrow_subarrays ? 1 : 0;
    problem.remote_shares[role] = arrays[role].remote_share;
  }

  // A table with no sums is a multiplier like any other.
  const bool solves =
      flow == there_and_back && shape_.influence && (config.table_reals == 0 || shape_.influence->sums);
  if (solves || config.has_four_step_twiddle != 0) {
    config.accesses[places].counts_points = 1;
    arrays[places].strides = factored({}, Element::real32, false);
  }

  const bool has_rows = group[order_[0]];
  const int first_span = has_rows ? 0 : 1;
  Group done;
  for (const int dimension : fastest_first()) {
    if (group[dimension]) break;
    done.set(dimension);
  }
  int span = first_span;
  for (const int dimension : fastest_first()) {
    const Run run{extent(dimension, done),
                  number_of(grid_axis(dimension)),
                  {arrays[source].strides[dimension], arrays[target].strides[dimension],
                   arrays[multiplier].strides[dimension], arrays[places].strides[dimension]}};
    if (group[dimension]) {
      add_span(problem, span++, dimension, run);
    } else if (run.extent > 1) {
      const bool needs_other_factor = problem.is_split || (group[rest] && is_pruned_in_factors());
      const bool is_by_other_factor = needs_other_factor && std::ssize(problem.loops) <= first_span + 1;
      add_loop(problem, run, !is_by_other_factor && (!is_fused || dimension != plane_axis()));
    }
  }
  if (has_rows && !problem.is_split && !problem.loops.empty()) config.column_span = max_spans - 1;
  if (!has_contiguous_runs(problem) || !is_within_limits(problem)) return std::nullopt;
  if (counts_any_points(config)) name_axes(problem, extents_[batch_axis] > 1);
  if (solves) add_solve(problem);
  return problem;
}

KernelConfig Factoring::start_config(Group group, PassDirection flow) const {
  KernelConfig config;
  config.real_bytes = static_cast<int>(size_of(real_of(shape_.load.element)));
  config.column_span = group[order_[0]] ? none : 0;
  if (const std::optional axis = shape_.trigonometric_axis()) {
    if (const std::optional form = form_of(shape_.kind_in_effect(*axis))) {
      config.r2r_kind = form->first;
      config.flow = form->second;
    }
    config.is_real = 1;
    return config;
  }
  const auto is_halved = [&](int dimension) {
    return group[dimension] && shape_.is_halved(grid_axis(dimension));
  };
  config.is_real = std::ranges::any_of(fastest_first(), is_halved) ? 1 : 0;
  config.flow = flow;
  config.is_backward =
      flow == reversed || (shape_.multipliers.empty() && shape_.direction == Direction::backward) ? 1 : 0;
  config.has_four_step_twiddle = shape_.four_step_twiddle.length != 0 && group[rest] ? 1 : 0;
  return config;
}

void Factoring::add_span(PassProblem& problem, int span, int dimension, Run run) const {
  KernelConfig& config = problem.config;
  const int axis = grid_axis(dimension);
  if (config.r2r_kind != none) {
    const bool is_forward = shape_.direction == Direction::forward;
    config.r2r_points[is_forward ? source : target] = static_cast<int>(run.extent);
    config.r2r_points[is_forward ? target : source] = static_cast<int>(shape_.kept_spectrum().extent(axis));
    if (config.r2r_kind == cosine_1) run.extent = 2 * (run.extent - 1);
    if (config.r2r_kind == sine_1) run.extent = 2 * (run.extent + 1);
  } else if (shape_.kept[axis] != 0 && (dimension == rest || run.extent == shape_.size[axis])) {
    config.gaps[span] = {static_cast<int>(shape_.kept[axis] - shape_.kept_negatives(axis)),
                         static_cast<int>(shape_.size[axis] - shape_.kept[axis])};
    if (run.extent < shape_.size[axis]) config.first_factor = static_cast<int>(extents_[axis]);
  }
  problem.spans[span] = run;
}

// The last radix step is along the first span that is transformed. A real pass never does a convolution's
// multiplication, so that span is not axis 2.
void Factoring::add_solve(PassProblem& problem) const {
  const Run& line = problem.spans[problem.config.column_span == 0 ? 1 : 0];
  problem.line_axis = order_[line.axis];
  problem.config.solve = {1,
                          shape_.influence.value().sums ? 1 : 0,
                          {line.axis, number_of(1 - problem.line_axis), number_of(2)},
                          static_cast<int>(line.strides[places].points)};
}

Index Factoring::extent(int dimension, Group done) const {
  const int axis = grid_axis(dimension);
  const Index kept = shape_.kept_spectrum().extent(axis);
  if (axis == order_[1] && is_pruned_in_factors() && done[rest]) return dimension == rest ? 1 : kept;
  return done[dimension] && extents_[dimension] == shape_.size[axis] ? kept : extents_[dimension];
}

}  // namespace hyfft::fft
