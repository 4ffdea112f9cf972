#include "framework/placement.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "framework/layouts.hpp"
#include "kernels/device/devices.hpp"
#include "kernels/fail.hpp"

namespace hyfft {
namespace {

constexpr std::array sides{Side::field, Side::spectrum};

std::vector<Element> elements_of(const std::vector<Multiplier>& multipliers, Element field) {
  if (multipliers.size() > max_multipliers) {
    fail("Problem::multipliers has {} entries, but the limit is {}; convolve several times",
         multipliers.size(), max_multipliers);
  }
  std::vector<Element> elements;
  for (const Multiplier kind : multipliers) {
    if (kind != Multiplier::real && kind != Multiplier::complex)
      fail("Problem::multipliers holds {}, which is no Multiplier", static_cast<int>(kind));
    elements.push_back(kind == Multiplier::real ? real_of(field) : complex_of(field));
  }
  return elements;
}

std::string to_string(const std::vector<Multiplier>& multipliers) {
  std::string text;
  for (const Multiplier kind : multipliers)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", kind == Multiplier::real ? "real" : "complex");
  return "{" + text + "}";
}

void require_same_problem(const Communicator& communicator, const Problem& problem, const planner::Task& task,
                          const Settings& settings) {
  constexpr std::array scalings{"none", "forward", "backward", "symmetric"};
  std::vector<Fact> facts = list_shared_settings(settings);
  facts.insert(facts.begin(), {{"the size", fmt::to_string(fmt::join(problem.size, "x"))},
                               {"the operation", task.transforms ? "a transform" : "a reshape"},
                               {"the field's type", name_of(task.element)},
                               {"the batch", fmt::to_string(problem.batch)},
                               {"Problem::kept", fmt::to_string(fmt::join(task.spectrum_size(), "x"))},
                               {"Problem::scaling", scalings.at(static_cast<std::size_t>(problem.scaling))},
                               {"Problem::workspace_limit", fmt::to_string(problem.workspace_limit)},
                               {"Problem::in_place", fmt::to_string(problem.in_place)},
                               {"Problem::overwrite_input", fmt::to_string(problem.overwrite_input)},
                               {"Problem::multipliers", to_string(problem.multipliers)}});
  require_agreement(communicator, facts);
}

void check_kept(const planner::Task& task) {
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (task.kept[axis] < 0 || task.kept[axis] > task.unpruned_size()[axis]) {
      fail("Problem::kept is {}, but the spectrum has {} modes; zero keeps all of an axis",
           fmt::join(task.kept, "x"), fmt::join(task.unpruned_size(), "x"));
    }
  }
}

planner::Task make_task(detail::Operation operation, const Problem& problem, Element element,
                        const Settings& settings) {
  planner::Task task{.size = problem.size,
                     .element = element,
                     .in_place = problem.in_place,
                     .overwrite_input = problem.overwrite_input,
                     .chunks = settings.chunks,
                     .multipliers = elements_of(problem.multipliers, element),
                     .batch = problem.batch,
                     .kept = problem.kept,
                     .transforms = operation == detail::Operation::transform};
  check_kept(task);
  const auto points = static_cast<double>(Box{{}, problem.size}.volume());
  switch (problem.scaling) {
    case Scaling::none: return task;
    case Scaling::forward: task.forward_scale = 1 / points; return task;
    case Scaling::backward: task.backward_scale = 1 / points; return task;
    case Scaling::symmetric: task.forward_scale = task.backward_scale = 1 / std::sqrt(points); return task;
  }
  fail("Problem::scaling is {}, which is no Scaling", static_cast<int>(problem.scaling));
}

// A layout takes the first part on its device that its side has not used, or else a new one.
void assign_parts(Arrangement& side, std::vector<Device>& devices) {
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
std::vector<Block> gather_boxes(const Communicator& communicator, const Placement& placement, Side side) {
  const Arrangement& arrays = placement[side];
  if (std::ranges::max(communicator.gather_values(arrays.layouts.size())) == 0) return {};
  std::vector<Block> mine(placement.devices.size());
  for (std::size_t i = 0; i < arrays.layouts.size(); ++i)
    mine[arrays.parts[i]] = planner::block_of(arrays.layouts[i].box);
  return gather_tiling(communicator, placement.machine, mine, arrays);
}

// The planner's boxes, dense; but real rows that are transformed in place have room for their spectrum.
void fill_open_side(Placement& placement, Side side, int rank) {
  const std::vector<planner::Stage>& stages = placement.forward.stages;
  const planner::Spread& spread = side == Side::field ? stages.front().before : stages.back().after;
  const bool pads = placement.task.in_place && is_real(spread.element);
  Arrangement& arrays = placement[side];
  for (int part = 0; part < std::ssize(placement.devices); ++part) {
    const int number = placement.machine.first_part(rank) + part;
    Block room = spread.boxes[number];
    if (pads && !room.empty()) room.upper[halved_axis] = placement.task.unpruned_size()[halved_axis];
    const Coordinates strides = dense_strides(room, c_order);
    arrays.layouts.push_back(with_strides({planner::box_of(spread.boxes[number]), placement.devices[part]},
                                          pads ? padded_strides(strides) : strides));
    arrays.parts.push_back(part);
  }
}

void place_multipliers(Placement& placement, int rank) {
  placement.convolution = there_and_back(placement.forward, placement.task, placement.machine);
  const planner::Stage& turn = placement.convolution.stages.back();
  Arrangement table{.size = placement.spectrum.size, .name = "multiplier"};
  for (int part = 0; part < std::ssize(placement.devices); ++part) {
    const Box box = planner::box_of(turn.after.boxes[placement.machine.first_part(rank) + part]);
    table.layouts.push_back(
        with_strides({box, placement.devices[part]}, dense_strides(planner::block_of(box), turn.order)));
    table.parts.push_back(part);
  }
  for (const Element element : placement.task.multipliers)
    placement.multipliers.emplace_back(table).element = element;
}

}  // namespace

Index Arrangement::bytes_on(int part) const {
  const auto found = std::ranges::find(parts, part);
  return found == parts.end() ? 0 : span_of(layouts[found - parts.begin()], batch) * size_of(element);
}

std::vector<Coordinates> Placement::strides(Side side) const {
  const Arrangement& arrays = (*this)[side];
  std::vector<Coordinates> all(devices.size());
  for (std::size_t i = 0; i < arrays.layouts.size(); ++i)
    all[arrays.parts[i]] = planner::strides_of(arrays.layouts[i]);
  return all;
}

std::vector<Block> gather_tiling(const Communicator& communicator, const planner::Machine& machine,
                                 const std::vector<Block>& mine, const Arrangement& arrays) {
  std::vector<Block> all;
  for (const std::vector<Block>& theirs : communicator.gather_lists(mine))
    all.insert(all.end(), theirs.begin(), theirs.end());
  communicator.agree([&] { check_no_overlap(all, machine, communicator.rank(), arrays.name); });
  check_no_gap(all, arrays.size, arrays.name);
  return all;
}

Placement place(const Communicator& communicator, detail::Operation operation, const Problem& problem,
                Element element, const Settings& settings, const std::vector<Device>& devices) {
  Placement placement{.borrows_scratch = problem.borrows_scratch};
  communicator.agree([&] {
    check_size(problem.size, problem.batch);
    if (problem.workspace_limit < 0)
      fail("Problem::workspace_limit is {}; it counts bytes, and zero is no limit", problem.workspace_limit);
    placement.task = make_task(operation, problem, element, settings);
  });
  require_same_problem(communicator, problem, placement.task, settings);

  const planner::Task& task = placement.task;
  placement.field = {element, task.size, problem.field, {}, task.batch, task.transforms ? "field" : "source"};
  placement.spectrum = {task.spectrum_element(),
                        task.spectrum_size(),
                        problem.spectrum,
                        {},
                        task.batch,
                        task.transforms ? "spectrum" : "target"};
  communicator.agree([&] {
    for (const Side side : sides) {
      Arrangement& arrays = placement[side];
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
  });
  if (std::ranges::max(communicator.gather_values(placement.devices.size())) == 0)
    placement.devices = devices;
  placement.machine =
      planner::Machine(communicator.gather_values(static_cast<int>(placement.devices.size())));

  placement.task.field = gather_boxes(communicator, placement, Side::field);
  placement.task.spectrum = gather_boxes(communicator, placement, Side::spectrum);
  if (!task.transforms && (task.field.empty() || task.spectrum.empty()))
    fail("no rank has a {} layout, but a reshape needs both of its sides",
         task.field.empty() ? "source" : "target");
  communicator.agree([&] {
    placement.forward = choose_itinerary(placement.task, placement.machine);
    if (placement.task.field.empty()) fill_open_side(placement, Side::field, communicator.rank());
    if (placement.task.spectrum.empty()) fill_open_side(placement, Side::spectrum, communicator.rank());
    if (!problem.multipliers.empty()) place_multipliers(placement, communicator.rank());
  });
  return placement;
}

}  // namespace hyfft
