#include "framework/planner/four_step.hpp"

#include <cmath>

namespace hyfft::planner {
namespace {

FourStepSplit squarest_split(Index length) {
  auto n1 = static_cast<Index>(std::sqrt(static_cast<double>(length)));
  while (length % n1 != 0) --n1;
  return {n1, length / n1};
}

class FourStepLayouts {
 public:
  FourStepLayouts(const Task& task, const FourStepSplit& four_step, const Machine& machine)
      : task_(task), four_step_(four_step), machine_(machine), axis_(task.long_axis().value()) {}

  [[nodiscard]] Distribution slabs(int cut_axis, const std::vector<int>& parts) const {
    const Block grid = block_of({{}, four_step_.size()}, task_.batch);
    Distribution distribution{task_.element, std::vector<Block>(machine_.parts())};
    for (Index i = 0; i < std::ssize(parts); ++i)
      distribution.boxes[parts[i]] = slice(grid, cut_axis, std::ssize(parts), i);
    return distribution;
  }

  /// The ranges that the caller gave or, for an open side, nearly equal ranges of whole rows.
  [[nodiscard]] Distribution line(const std::vector<Block>& given, int row_axis) const {
    const Index row_length = four_step_.size()[row_axis];
    LineRanges line{axis_, row_axis, row_length, given.empty() ? whole_rows(row_length) : given};
    for (Block& range : line.ranges) range = block_of(box_of(range), task_.batch);
    return distribution_of(task_.element, line);
  }

 private:
  [[nodiscard]] std::vector<Block> whole_rows(Index row_length) const {
    Block rows = block_of({{}, task_.size});
    rows.upper[axis_] /= row_length;
    std::vector<Block> ranges(machine_.parts());
    for (Index i = 0; i < std::ssize(task_.owning_parts); ++i) {
      Block& range = ranges[task_.owning_parts[i]] = slice(rows, axis_, std::ssize(task_.owning_parts), i);
      range.lower[axis_] *= row_length;
      range.upper[axis_] *= row_length;
    }
    return ranges;
  }

  const Task& task_;
  FourStepSplit four_step_;
  const Machine& machine_;
  int axis_;
};

Stage stage_in(const Distribution& distribution, Axes axes = {}, Index four_step_twiddle = 0) {
  return {.before = distribution,
          .after = distribution,
          .axes = axes,
          .order = order_for(axes),
          .four_step_twiddle = four_step_twiddle};
}

}  // namespace

std::optional<std::string_view> obstacle_to_four_step(const Task& task) {
  const int axis = task.long_axis().value();
  if (task.transforms.kinds[axis] != Kind::fourier) return "it is no Fourier transform";
  if (is_real(task.element)) return "it is real";
  if (task.axes().count() > 1) return "an axis of one point has a cosine or sine transform";
  if (task.spectrum_size() != task.size) return "it is pruned";
  if (task.padded_axes().any()) return "it is padded";
  if (squarest_split(task.size[axis]).n1 == 1) return "its length is prime";
  if (!task.multipliers.empty() && !task.transposes_1d) return "it convolves without Problem::transposes_1d";
  if (task.computing.size() == 1) return "only one part computes";
  return std::nullopt;
}

std::optional<FourStepSplit> choose_four_step_split(const Task& task) {
  const std::optional axis = task.long_axis();
  if (!axis || obstacle_to_four_step(task)) return std::nullopt;
  return squarest_split(task.size[*axis]);
}

// The stages at the two ends only copy. The field's ranges run along the axis that is transformed second, and
// the spectrum's along the axis that is transformed first, so neither has the axis whole that it would need.
std::vector<Stage> four_step_stages(const Task& task, const FourStepSplit& four_step,
                                    const Machine& machine) {
  const FourStepLayouts layouts(task, four_step, machine);
  std::vector stages{stage_in(layouts.line(task.field, 2)),
                     stage_in(layouts.slabs(2, task.computing), Axes{}.set(1), four_step.length()),
                     stage_in(layouts.slabs(1, task.computing), Axes{}.set(2))};
  if (!task.transposes_1d) {
    stages.push_back(stage_in(layouts.line(task.spectrum, 1)));
  } else if (task.owning_parts != task.computing) {
    stages.push_back(stage_in(layouts.slabs(1, task.owning_parts)));
  }
  return stages;
}

}  // namespace hyfft::planner
