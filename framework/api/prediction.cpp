// Plan::predict: the time, traffic and memory of a plan on a machine that is only described.
#include <algorithm>
#include <hyfft/plan.hpp>
#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "framework/model/decision.hpp"
#include "framework/model/estimate.hpp"
#include "framework/model/memory.hpp"
#include "framework/model/simulation.hpp"
#include "framework/planner/computing_parts.hpp"
#include "framework/setup/description.hpp"
#include "framework/setup/layouts.hpp"
#include "framework/setup/placement.hpp"

namespace hyfft::detail {
namespace {

using Json = nlohmann::ordered_json;
using planner::Decomposition;
using planner::Schedule;
using planner::Step;

// By GPU, or none if the side is open.
std::vector<Block> take_side(const std::vector<Layout>& layouts, const Index3& size,
                             const planner::Machine& machine, std::string_view side) {
  if (layouts.empty()) return {};
  std::vector<Block> boxes(machine.parts());
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    const std::string name = fmt::format("{} layout {}", side, i);
    const Device device = layouts[i].device;
    check_box(layouts[i].box, size, name, side);
    if (device.kind != Device::Kind::cuda || device.ordinal < 0 || device.ordinal >= machine.parts() ||
        !boxes[device.ordinal].empty()) {
      fail("{} is on {}, but a side needs a different one of the GPUs 0 to {} for each layout", name,
           name_of(device), machine.parts() - 1);
    }
    boxes[device.ordinal] = planner::block_of(layouts[i].box);
  }
  for (int rank = 0; rank < machine.ranks(); ++rank) check_no_overlap(boxes, machine, rank, side);
  check_no_gap(boxes, size, side);
  return boxes;
}

planner::PartSelection select_imagined_parts(const ContextState& context, planner::Task task,
                                             const Problem& problem) {
  const planner::Machine all(context.parts_per_rank);
  task.field = take_side(problem.field, task.size, all, "field");
  task.spectrum = take_side(problem.spectrum, task.spectrum_size(), all, "spectrum");
  const std::vector<int> none(all.ranks());
  const bool is_open = task.field.empty() && task.spectrum.empty();
  return choose_computing_parts(swap_with_last(task, axis_planned_last(task)),
                                is_open
                                    ? planner::CandidateParts{planner::Machine(none), context.parts_per_rank}
                                    : planner::CandidateParts{all, none},
                                problem.computing_parts);
}

// What a part holds in two stages stays where it is, and what stays on its node is never narrow.
Index count_exchanged_bytes(const Decomposition& decomposition, const planner::Machine& machine) {
  Index bytes = 0;
  for (std::size_t i = 1; i < decomposition.stages.size(); ++i) {
    const planner::Distribution& from = decomposition.stages[i - 1].after;
    for (int part = 0; part < std::ssize(from.boxes); ++part) {
      const int node = machine.rank_of(part);
      for (const Block& held : from.fragments(part)) {
        Index far = held.volume() * size_of(from.element);
        for (int other = machine.first_part(node); other < machine.first_part(node + 1); ++other) {
          for (const Block& wanted : decomposition.stages[i].before.fragments(other)) {
            const Index near = intersect(held, wanted).volume() * size_of(from.element);
            far -= near;
            bytes += other == part ? 0 : near;
          }
        }
        bytes += decomposition.has_narrow_wire ? far / 2 : far;
      }
    }
  }
  return bytes;
}

Json describe_traffic(const Schedule& schedule) {
  Index bytes = 0;
  Index messages = 0;
  for (const Step& step : schedule.steps) {
    if (step.kind != Step::Kind::send) continue;
    bytes += schedule.bytes_of(step.packed_blocks());
    ++messages;
  }
  return {{"network_bytes", bytes}, {"messages", messages}};
}

Json describe_memory(const std::vector<Schedule>& schedules, int parts, bool borrows_scratch) {
  Index workspace = 0;
  Index on_gpu = 0;
  for (const model::MemoryUse& memory : model::count_memory(schedules, parts)) {
    workspace = std::max(workspace, memory.workspace() - (borrows_scratch ? memory.scratch : 0));
    on_gpu = std::max(on_gpu, memory.arrays + memory.device + memory.scratch);
  }
  return {{"workspace_bytes", workspace}, {"memory_bytes", on_gpu}};
}

// Each node is one rank.
model::Topology imagine_topology(const planner::Machine& nodes, const model::Hardware& hardware,
                                 const Settings& settings) {
  const Peer best = hardware.peer_rate > 0 || hardware.is_one_gpu ? Peer::store : Peer::off;
  return {.nodes = nodes,
          .ipc_groups = nodes,
          .hardware = hardware,
          .route = settings.mpi_route == MpiRoute::automatic ? MpiRoute::direct : settings.mpi_route,
          .peer = settings.peer == Peer::automatic ? best : settings.peer};
}

}  // namespace

std::string Plan::predict(const Context& imagined, Element field, Element spectrum, const Problem& problem,
                          const Options& options) {
  const ContextState& context = ContextState::of(imagined);
  if (!context.described)
    fail("a prediction needs a described machine; make its context with Context::imagine");
  if (problem.workspace_limit != 0)
    fail("a prediction takes no Problem::workspace_limit; set the chunks to see what more of them save");
  const model::Hardware& hardware = *context.described;
  const Settings settings = resolve(options, context.options);
  const planner::Task task =
      agree_on_task(context.communicator, {Operation::transform, field, spectrum}, problem, settings);
  const planner::PartSelection selection = select_imagined_parts(context, task, problem);
  const planner::Machine& machine = selection.machine;
  const model::Topology topology = imagine_topology(machine, hardware, settings);
  const model::Decision decision =
      decide(selection.task, selection.decomposition, topology, {.chunks = settings.chunks});

  const bool convolves = !problem.multipliers.empty();
  const Decomposition& forward = decision.forward;
  const Decomposition& timed = convolves ? decision.convolution : forward;
  const model::Estimator estimator(hardware, machine, topology.chunking(settings.chunks));
  const int rank = estimator.busiest_rank(timed);
  const int parts = machine.parts_of(rank);
  std::vector schedules{estimator.schedule(reverse(forward, selection.task.backward_scale), rank)};
  if (convolves) schedules.push_back(estimator.schedule(forward, rank));
  schedules.push_back(estimator.schedule(timed, rank));

  Json report{{"gpus", machine.parts()},
              {"nodes", machine.ranks()},
              {"seconds", simulate(schedules.back(), hardware, machine.ranks(), parts)},
              {"exchanged_bytes", count_exchanged_bytes(forward, machine)}};
  report.update(describe_traffic(schedules.back()));
  report.update(describe_memory(schedules, parts, problem.borrows_scratch));
  report["capacity_bytes"] =
      static_cast<Index>(hardware.memory_bytes) / (hardware.is_one_gpu ? machine.parts() : 1);
  for (const planner::Stage& stage : timed.stages) report["stages"].push_back(describe_stage(stage));
  return report.dump();
}

}  // namespace hyfft::detail
