// Checks each rank's HaloProblem, and gathers the stored and the owned boxes of all ranks.
#include <fmt/ranges.h>

#include "base/fail.hpp"
#include "framework/setup/layouts.hpp"
#include "framework/setup/placement.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

constexpr Index farthest_ghost = Index{1} << 32;
constexpr Index most_images = 1000;

void check_array(const HaloProblem& problem, std::size_t index, const planner::HaloTask& task) {
  const Box& stored = problem.arrays[index].box;
  const Box& owned = problem.owned[index];
  const std::string name = fmt::format("halo array {}", index);
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (stored.lower[axis] > stored.upper[axis] || stored.lower[axis] < -farthest_ghost ||
        stored.upper[axis] > farthest_ghost)
      fail("{} has the box {}; boxes are half-open, with lower <= upper, within 2^32 of zero", name,
           planner::to_string(stored));
  }
  if (std::ranges::max(stored.extents()) > max_axis)  // even if it is empty, since its volume is taken
    fail("{} has the box {}, but the limit is 2^31 - 1 points on an axis", name, planner::to_string(stored));
  if (std::ranges::min(stored.extents()) > 0) check_size(stored.extents(), problem.batch);
  check_box(owned, problem.size, fmt::format("what {} owns", name), "halo");
  if (owned.volume() > 0 && !contains(planner::block_of(stored), planner::block_of(owned)))
    fail("{} owns {}, which is not within its box {}", name, planner::to_string(owned),
         planner::to_string(stored));
  if (const Index images = task.images_under(planner::block_of(stored)).volume(); images > most_images) {
    fail("{} has the box {}, which reaches into {} periodic images of the grid; the limit is {}", name,
         planner::to_string(stored), images, most_images);
  }
  check_strides(problem.arrays[index], problem.batch, name);
}

}  // namespace

Placement place_halo(const Communicator& communicator, const planner::Task& task,
                     const HaloProblem& problem) {
  require_agreement(communicator,
                    {{"HaloProblem::periodic", fmt::to_string(fmt::join(problem.periodic, ", "))}});

  Placement placement{
      .operation = Operation::halo,
      .task = task,
      .halo = {.size = task.size, .element = task.element, .periodic = problem.periodic},
      .field = {.element = task.element, .size = task.size, .batch = task.batch, .name = "halo"}};
  LocalArrays& arrays = placement.field;
  std::vector<Block> stored;
  std::vector<Block> owned;
  if (problem.owned.size() != problem.arrays.size())
    fail("the halo has {} arrays and {} owned boxes; give one box for each array", problem.arrays.size(),
         problem.owned.size());
  check_part_count(problem.arrays.size());
  for (std::size_t i = 0; i < problem.arrays.size(); ++i) {
    check_array(problem, i, placement.halo);
    const Layout& layout = problem.arrays[i];
    arrays.layouts.push_back(with_strides(layout, planner::strides_of(layout)));
    arrays.parts.push_back(static_cast<int>(i));
    placement.devices.push_back(layout.device);
    stored.push_back(planner::block_of(layout.box, problem.batch));
    owned.push_back(planner::block_of(problem.owned[i]));
  }
  check_devices(placement.devices);
  placement.spectrum = arrays;
  placement.machine =
      planner::Machine(communicator.gather_values(static_cast<int>(placement.devices.size())));

  for (const Block& box : gather_tiling(communicator, placement.machine, owned, arrays))
    placement.halo.owned.push_back(planner::block_of(planner::box_of(box), problem.batch));
  placement.halo.stored = gather_boxes(communicator, stored);
  return placement;
}

}  // namespace hyfft
