#include "framework/setup/description.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "framework/planner/four_step.hpp"

namespace hyfft {
namespace {

std::string count_of(Index count, const char* thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

// A kernel's name is empty where this rank transforms nothing.
std::string by_kernel(const detail::PlanState& plan, int schedule, std::size_t stage) {
  const std::string kernel = plan.engine->program(schedule).kernel_name(static_cast<int>(stage));
  return kernel.empty() ? "" : ", by " + kernel;
}

std::string describe_computing_parts(const Placement& placement, const planner::Decomposition& forward) {
  int computing = 0;
  for (int part = 0; part < placement.machine.parts(); ++part) computing += forward.computes_on(part) ? 1 : 0;
  const Index chosen = std::ssize(placement.task.computing);
  return fmt::format("  {} to compute, because {}{}\n", count_of(chosen, "part"),
                     placement.computing_parts_reason,
                     computing < chosen ? fmt::format("; the grid has work for {}", computing) : "");
}

std::string describe_line(const planner::Task& task, const planner::Decomposition& decomposition) {
  if (const std::optional four_step = decomposition.four_step) {
    return fmt::format("  the line has a four-step split into {}, and its spectrum is {}\n",
                       fmt::join(four_step->size(), "x"),
                       task.transposes_1d ? "left transposed" : "in natural order");
  }
  const std::optional axis = task.long_axis();
  if (!axis || !task.axes()[*axis]) return "";
  return fmt::format("  the line is transformed on one device, because {}\n",
                     obstacle_to_four_step(task).value());
}

const char* describe_wire(const planner::Task& task, const IpcGroupView& view) {
  if (view.machine.ranks() == 1) return ", but nothing crosses the network";
  return is_single(task.element) ? ": floats cross the network in 16 bits"
                                 : ": doubles cross the network in 32 bits";
}

std::string describe_links(const planner::Rank& rank) {
  const std::map<Peer, const char*> means{{Peer::store, "peer stores and loads"},
                                          {Peer::copy, "peer copies"},
                                          {Peer::off, "copies through the host"}};
  std::map<Peer, int> pairs;
  for (int from = 0; from < rank.parts(); ++from) {
    for (int to = 0; to < rank.parts(); ++to) {
      if (from != to) ++pairs[rank.links[from][to]];
    }
  }
  std::vector<std::string> texts;
  texts.reserve(pairs.size());
  for (const auto& [link, count] : pairs)
    texts.push_back(fmt::format("{} on {}", means.at(link), count_of(count, "link")));
  return fmt::to_string(fmt::join(texts, ", "));
}

}  // namespace

std::string describe_stage(const planner::Stage& stage) {
  std::vector<int> axes;
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (stage.axes[axis]) axes.push_back(axis);
  }
  const std::vector<Block>& boxes = stage.before.boxes;
  std::string text = fmt::format(
      "{} on {}, boxes up to {}",
      axes.empty() ? "no transform"
                   : fmt::format("{} {}", axes.size() == 1 ? "axis" : "axes", fmt::join(axes, ", ")),
      count_of(std::ranges::count(boxes, false, &Block::empty), "part"),
      fmt::join(planner::box_of(std::ranges::max(boxes, {}, &Block::volume)).extents(), "x"));
  if (stage.chunks > 1)
    text += fmt::format(", in {} chunks along {}", stage.chunks,
                        stage.cut_axis == batch_axis ? "the batch" : fmt::format("axis {}", stage.cut_axis));
  return text;
}

std::string describe_plan(const detail::PlanState& plan) {
  const Placement& placement = plan.placement;
  const model::Decision& decision = plan.decision;
  const IpcGroupView& view = plan.ipc_view;
  const planner::Task& task = placement.task;
  const planner::Rank& rank = view.rank;
  const bool solves = placement.operation == Operation::solve;
  const std::vector<planner::Stage>& stages = (solves ? decision.convolution : decision.forward).stages;
  const int schedule = solves ? detail::solve_schedule : static_cast<int>(Direction::forward);
  std::string text = fmt::format("{} {}", fmt::join(task.size, "x"), name_of(task.element));
  if (placement.operation == Operation::transform && task.transforms.kinds != Kinds{})
    text += fmt::format(", kinds ({})", to_string(task.transforms.kinds));
  if (task.halves() && task.transforms.halved != grid_axes - 1)
    text += fmt::format(", axis {} halved", task.transforms.halved);
  if (task.batch > 1) text += fmt::format(", in a batch of {}", task.batch);
  if (task.padded_axes().any()) text += fmt::format(", padded from {}", fmt::join(task.field_size(), "x"));
  if (task.spectrum_size() != task.unpruned_size())
    text += fmt::format(", pruned to {}", fmt::join(task.spectrum_size(), "x"));
  text += fmt::format(
      ", {}, on {} of {}; {}\n", task.in_place ? "in place" : "out of place",
      count_of(placement.machine.parts(), "part"), count_of(placement.machine.ranks(), "rank"),
      placement.operation == Operation::halo ? "a halo" : count_of(std::ssize(stages) - 1, "exchange"));
  for (std::size_t i = 0; i < stages.size(); ++i)
    text += fmt::format("  stage {}: {}{}\n", i, describe_stage(stages[i]), by_kernel(plan, schedule, i));
  if (solves) {
    text +=
        fmt::format("  a PME solve with {} multiplies at the last stage\n",
                    placement.spline_order == 0 ? "the caller's multiplier"
                                                : fmt::format("splines of order {}", placement.spline_order));
    if (placement.interaction == Interaction::dispersion) text += "  the interaction is dispersion\n";
    if (placement.atoms) {
      text += fmt::format("  each part spreads and gathers up to {}, which may stray by {}\n",
                          count_of(placement.atoms->most_atoms, "atom"),
                          count_of(placement.atoms->stray, "spacing"));
    }
  } else if (!task.multipliers.empty()) {
    const std::size_t last = decision.convolution.stages.size() - 1;
    text += fmt::format("  a convolution with {} multiplies at stage {}{}\n",
                        count_of(std::ssize(task.multipliers), "multiplier"), last,
                        by_kernel(plan, detail::convolution_schedule, last));
  }
  if (task.axes().any())
    text += describe_line(task, decision.forward) + describe_computing_parts(placement, decision.forward);

  std::vector<std::string> devices;
  devices.reserve(placement.devices.size());
  for (const Device device : placement.devices) devices.push_back(name_of(device));
  text += fmt::format("  rank {}: parts on [{}], each with up to {}\n", view.own_rank,
                      fmt::join(devices, ", "), count_of(rank.streams, "stream"));
  const int first = view.ipc_groups.first_rank();
  const int ranks = view.ipc_groups.ranks();
  if (rank.parts() > 1) {
    text +=
        fmt::format("  within {}: {}\n",
                    ranks == 1 ? "the rank" : fmt::format("ranks {} to {}, by IPC", first, first + ranks - 1),
                    describe_links(rank));
  }
  if (!view.ipc_groups.obstacle.empty()) text += fmt::format("  {}\n", view.ipc_groups.obstacle);
  if (view.machine.ranks() > 1)
    text += fmt::format("  between ranks: {}, because {}; by {}\n", name_of(rank.route), view.route_reason,
                        name_of(view.transport_kind));
  if (task.has_narrow_wire) text += fmt::format("  the wire is narrow{}\n", describe_wire(task, view));
  return text + fmt::format("  {} bytes of workspace on the largest part; {} bytes exchanged\n",
                            plan.footprint.workspace_bytes, plan.footprint.exchanged_bytes);
}

}  // namespace hyfft
