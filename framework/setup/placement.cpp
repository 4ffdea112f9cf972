#include "framework/setup/placement.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.hpp"
#include "framework/setup/layouts.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

constexpr std::array sides{Side::field, Side::spectrum};

// A layout takes the first part on its device that its side has not used, or else a new one.
void assign_parts(LocalArrays& side, std::vector<Device>& devices) {
  for (const Layout& layout : side.layouts) {
    int part = 0;
    while (part < std::ssize(devices) &&
           (devices[part] != layout.device || std::ranges::count(side.parts, part) > 0))
      ++part;
    if (part == std::ssize(devices)) devices.push_back(layout.device);
    side.parts.push_back(part);
  }
}

// Collective. Every part's box, or none if no rank has a layout on that side.
std::vector<Block> gather_side(const Communicator& communicator, const Placement& placement, Side side) {
  const LocalArrays& arrays = placement[side];
  if (std::ranges::max(communicator.gather_values(arrays.layouts.size())) == 0) return {};
  std::vector<Block> mine(placement.devices.size());
  for (std::size_t i = 0; i < arrays.layouts.size(); ++i)
    mine[arrays.parts[i]] = planner::block_of(arrays.layouts[i].box);
  return gather_tiling(communicator, placement.machine, mine, arrays);
}

// Checks this rank's layouts, fills in their strides, and makes a part for each.
void take_layouts(Placement& placement) {
  for (const Side side : sides) {
    LocalArrays& arrays = placement[side];
    check_part_count(arrays.layouts.size());
    for (std::size_t i = 0; i < arrays.layouts.size(); ++i) {
      Layout& layout = arrays.layouts[i];
      const std::string name = fmt::format("{} layout {}", arrays.name, i);
      check_box(layout.box, arrays.size, name, arrays.name);
      check_strides(layout, arrays.batch, name);
      layout = with_strides(layout, planner::strides_of(layout));
    }
    assign_parts(arrays, placement.devices);
  }
  check_devices(placement.devices);
}

// Collective. The context's devices that no layout has taken, if they are of the layouts' kind. A rank with
// no layouts takes the kind of the first rank that has some.
std::vector<Device> spare_devices(const Communicator& communicator, const std::vector<Device>& named,
                                  std::vector<Device> spare) {
  const std::vector<std::vector<Device>> all = communicator.gather_lists(named);
  const auto first = std::ranges::find(all, false, &std::vector<Device>::empty);
  if (first == all.end()) return spare;
  if (spare.front().kind != (named.empty() ? *first : named).front().kind) return {};
  for (const Device device : named) {
    if (const auto paired = std::ranges::find(spare, device); paired != spare.end()) spare.erase(paired);
  }
  return spare;
}

// Collective. Chooses the parts that compute, and adds any helpers to those that the layouts name.
void select_parts(const Communicator& communicator, Placement& placement, const Problem& problem,
                  const std::vector<Device>& devices, const planner::SharingGains& sharing_gains) {
  std::vector<Device> spare = spare_devices(communicator, placement.devices, devices);
  const bool is_open = placement.machine.parts() == 0;
  // Each helper would need a multiplier or scratch from the caller, and the number of arrays that a caller
  // must give may not depend on the environment.
  const bool needs_callers_memory = !problem.multipliers.empty() || problem.borrows_scratch;
  if (problem.computing_parts == 0 && !is_open && needs_callers_memory) spare.clear();
  const planner::CandidateParts candidate_parts{
      placement.machine, communicator.gather_values(static_cast<int>(spare.size())), sharing_gains};

  planner::PartSelection selection =
      choose_computing_parts(placement.task, candidate_parts, problem.computing_parts);
  const int added =
      selection.machine.parts_of(communicator.rank()) - static_cast<int>(placement.devices.size());
  placement.devices.insert(placement.devices.end(), spare.begin(), spare.begin() + added);
  check_part_count(placement.devices.size());
  placement.helpers = is_open ? 0 : added;
  placement.computing_parts_reason = std::move(selection.reason);
  placement.machine = std::move(selection.machine);
  placement.task = std::move(selection.task);
  placement.usual_decomposition = std::move(selection.decomposition);
}

// An open side gets the planner's boxes as dense arrays, except that real rows which are transformed in place
// are padded to hold their spectrum.
void fill_open_side(Placement& placement, const std::vector<planner::Stage>& stages, Side side, int rank) {
  const planner::Task& task = placement.task;
  const planner::Distribution& distribution =
      side == Side::field ? stages.front().before : stages.back().after;
  const int halved = task.transforms.halved;
  LocalArrays& arrays = placement[side];
  for (int part = 0; part < std::ssize(placement.devices) - placement.helpers; ++part) {
    const Block& box = distribution.callers_box(placement.machine.first_part(rank) + part);
    const bool pads =
        side == Side::field && task.in_place && task.halves() && box.extent(halved) == task.size[halved];
    const Coordinates strides =
        pads ? planner::strides_in_place(box, halved, c_order) : dense_strides(box, c_order);
    arrays.layouts.push_back(with_strides(
        {planner::box_of(planner::swap_with_last(box, arrays.last_axis)), placement.devices[part]},
        planner::swap_with_last(strides, arrays.last_axis)));
    arrays.parts.push_back(part);
  }
}

void place_multipliers(Placement& placement, const planner::Stage& convolution_stage, int rank) {
  LocalArrays table{.size = placement.spectrum.size, .name = "multiplier"};
  for (int part = 0; part < std::ssize(placement.devices); ++part) {
    const Box box = planner::box_of(convolution_stage.after.boxes[placement.machine.first_part(rank) + part]);
    table.layouts.push_back(with_strides({box, placement.devices[part]},
                                         dense_strides(planner::block_of(box), convolution_stage.order)));
    table.parts.push_back(part);
  }
  for (const Element element : placement.task.multipliers)
    placement.multipliers.emplace_back(table).element = element;
}

}  // namespace

Index LocalArrays::bytes_on(int part) const {
  const auto found = std::ranges::find(parts, part);
  return found == parts.end() ? 0 : span_of(layouts[found - parts.begin()], batch) * size_of(element);
}

std::vector<Coordinates> Placement::strides(Side side) const {
  const LocalArrays& arrays = (*this)[side];
  std::vector<Coordinates> all(devices.size());
  for (std::size_t i = 0; i < arrays.layouts.size(); ++i)
    all[arrays.parts[i]] = planner::swap_with_last(planner::strides_of(arrays.layouts[i]), arrays.last_axis);
  return all;
}

std::vector<Block> gather_boxes(const Communicator& communicator, const std::vector<Block>& mine) {
  std::vector<Block> all;
  for (const std::vector<Block>& theirs : communicator.gather_lists(mine))
    all.insert(all.end(), theirs.begin(), theirs.end());
  return all;
}

std::vector<Block> gather_tiling(const Communicator& communicator, const planner::Machine& machine,
                                 const std::vector<Block>& mine, const LocalArrays& arrays) {
  std::vector<Block> all = gather_boxes(communicator, mine);
  check_no_overlap(all, machine, communicator.rank(), arrays.name);
  communicator.agree_on_errors();  // an overlap can look like a gap to the ranks that do not see it
  check_no_gap(all, arrays.size, arrays.name);
  return all;
}

Placement place(const Communicator& communicator, const planner::Task& task, const Signature& signature,
                const Problem& problem, const std::vector<Device>& devices,
                const planner::SharingGains& sharing_gains) {
  const bool reshapes = signature.operation == Operation::reshape;
  const char* field_name = signature.operation == Operation::solve ? "grid" : "field";
  Placement placement{.operation = signature.operation,
                      .task = task,
                      .field = {.element = signature.field,
                                .size = task.field_size(),
                                .layouts = problem.field,
                                .batch = task.batch,
                                .name = reshapes ? "source" : field_name,
                                .last_axis = axis_planned_last(task)},
                      .spectrum = {.element = signature.spectrum,
                                   .size = task.spectrum_size(),
                                   .layouts = problem.spectrum,
                                   .batch = task.batch,
                                   .name = reshapes ? "target" : "spectrum"},
                      .spline_order = signature.spline_order.value_or(0),
                      .interaction = signature.interaction,
                      .atoms = signature.atoms,
                      .borrows_scratch = problem.borrows_scratch};
  take_layouts(placement);
  placement.machine =
      planner::Machine(communicator.gather_values(static_cast<int>(placement.devices.size())));

  placement.task.field = gather_side(communicator, placement, Side::field);
  placement.task.spectrum = gather_side(communicator, placement, Side::spectrum);
  if (reshapes && (placement.task.field.empty() || placement.task.spectrum.empty()))
    fail("no rank has a {} layout, but a reshape needs both of its sides",
         placement.task.field.empty() ? placement.field.name : placement.spectrum.name);
  placement.task = swap_with_last(std::move(placement.task), placement.field.last_axis);
  select_parts(communicator, placement, problem, devices, sharing_gains);
  return placement;
}

Placement with_chosen_layouts(Placement placement, const model::Decision& decision, int rank) {
  const planner::Task& task = placement.task;
  const planner::Decomposition& forward = decision.forward;
  if (task.transposes_1d)
    placement.spectrum.size = forward.four_step ? forward.four_step->size() : task.spectrum_size();
  if (task.field.empty()) fill_open_side(placement, forward.stages, Side::field, rank);
  if (task.spectrum.empty()) fill_open_side(placement, forward.stages, Side::spectrum, rank);
  if (!task.multipliers.empty()) place_multipliers(placement, decision.convolution.stages.back(), rank);
  return placement;
}

}  // namespace hyfft
