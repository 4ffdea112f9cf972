#include "framework/planner/task.hpp"

#include <algorithm>

namespace hyfft::planner {

Axes Transforms::fourier_axes() const {
  Axes axes;
  for (int axis = 0; axis < grid_axes; ++axis) axes[axis] = kinds[axis] == Kind::fourier;
  return axes;
}

bool Task::halves() const { return is_real(element) && transforms.fourier_axes()[transforms.halved]; }

// A Fourier transform of length 1 changes nothing, unless it turns reals into complex numbers.
Axes Task::axes() const {
  Axes result;
  for (int axis = 0; axis < grid_axes; ++axis) {
    const Kind kind = transforms.kinds[axis];
    result[axis] = kind == Kind::fourier ? size[axis] > 1 : kind != Kind::none;
  }
  if (halves()) result.set(transforms.halved);
  return result;
}

Axes Task::padded_axes() const {
  Axes result;
  for (int axis = 0; axis < grid_axes; ++axis) result[axis] = field_size()[axis] < size[axis];
  return result;
}

std::optional<int> Task::long_axis() const {
  if (std::ranges::count(size, 1) != grid_axes - 1) return std::nullopt;
  return static_cast<int>(std::ranges::max_element(size) - size.begin());
}

Index3 Task::unpruned_size() const {
  Index3 result = size;
  if (halves()) result[transforms.halved] = size[transforms.halved] / 2 + 1;
  return result;
}

Index3 Task::size_after(Axes done) const {
  Index3 result{};
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (done[axis]) {
      result[axis] = kept[axis] != 0 ? kept[axis] : unpruned_size()[axis];
    } else {
      result[axis] = support[axis] != 0 ? support[axis] : size[axis];
    }
  }
  return result;
}

Index Task::frequency(int axis, Index index) const {
  const Index modes = spectrum_size()[axis];
  const bool has_negative_modes = transforms.fourier_axes()[axis] && (!halves() || axis != transforms.halved);
  return has_negative_modes && 2 * index >= modes ? index - modes : index;
}

Task swap_with_last(Task task, int axis) {
  if (task.halves())
    task.transforms.halved = swap_with_last(std::array{0, 1, 2}, axis)[task.transforms.halved];
  task.size = swap_with_last(task.size, axis);
  task.kept = swap_with_last(task.kept, axis);
  task.support = swap_with_last(task.support, axis);
  task.transforms.kinds = swap_with_last(task.transforms.kinds, axis);
  for (std::vector<Block>* side : {&task.field, &task.spectrum}) {
    for (Block& box : *side) box = swap_with_last(box, axis);
  }
  return task;
}

}  // namespace hyfft::planner
