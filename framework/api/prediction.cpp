// Plan::predict: the time, traffic and memory of a plan on a machine that is only described.
#include <algorithm>
#include <hyfft/plan.hpp>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/fail.hpp"
#include "comm/bootstrap/cause.hpp"
#include "framework/model/decision.hpp"
#include "framework/model/estimate.hpp"
#include "framework/model/memory.hpp"
#include "framework/setup/description.hpp"
#include "framework/setup/imagined_job.hpp"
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

planner::Task with_sides(planner::Task task, const Problem& problem, const planner::Machine& nodes) {
  task.field = take_side(problem.field, task.field_size(), nodes, "field");
  task.spectrum = take_side(problem.spectrum, task.spectrum_size(), nodes, "spectrum");
  return swap_with_last(task, axis_planned_last(task));
}

// What a part holds in two stages stays where it is, and what stays in its IPC group is never narrow.
Index count_exchanged_bytes(const Decomposition& decomposition, const planner::Machine& machine) {
  Index bytes = 0;
  for (std::size_t i = 1; i < decomposition.stages.size(); ++i) {
    const planner::Distribution& from = decomposition.stages[i - 1].after;
    for (int part = 0; part < std::ssize(from.boxes); ++part) {
      const int group = machine.rank_of(part);
      for (const Block& held : from.fragments(part)) {
        Index far = held.volume() * size_of(from.element);
        for (int other = machine.first_part(group); other < machine.first_part(group + 1); ++other) {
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

// A job that sends no messages has no route, and uses no card.
Json describe_launch(const ImaginedJob& job, const ImaginedPlan& plan) {
  const model::Topology& topology = plan.topology;
  const model::Hardware hardware = topology.priced_hardware();
  const int cards = std::min(hardware.cards_per_node, hardware.ranks_per_node * hardware.cards_per_rank);
  const bool sends = topology.ipc_groups.ranks() > 1;
  return {{"ranks_per_node", hardware.ranks_per_node},
          {"exchange", sends ? Json(name_of(topology.transport_kind)) : Json()},
          {"route", sends ? Json(name_of(topology.route)) : Json()},
          {"cards", topology.nodes.ranks() > 1 ? cards : 0},
          {"seconds", model::Estimator(topology, job.settings.chunks).seconds(plan.decision.timed())}};
}

// Tries one rank per node, the fewest ranks that use all cards, one rank per GPU, and between nodes also one
// rank per node with NCCL. `own` describes the job as it is, and is listed among them.
Json compare_launches(const ImaginedJob& job, const Json& own) {
  const model::Hardware& hardware = job.hardware;
  const int gpus = job.gpus_by_node.front();
  const bool has_network = job.gpus_by_node.size() > 1;
  const Exchange exchange = job.settings.exchange;
  std::set<std::pair<Exchange, int>> launches{
      {exchange, 1}, {exchange, hardware.ranks_per_node}, {exchange, gpus}};
  if (has_network) {
    const auto for_all_cards = static_cast<int>(divide_up(hardware.cards_per_node, hardware.cards_per_rank));
    launches.emplace(exchange, std::min(for_all_cards, gpus));
    if (!hardware.is_one_gpu) launches.emplace(Exchange::nccl, 1);
  }

  Json list = Json::array();
  ImaginedJob other = job;
  for (const auto& [transport_kind, ranks] : launches) {
    other.settings.exchange = transport_kind;
    other.hardware.ranks_per_node = ranks;
    const bool is_own = transport_kind == exchange && ranks == hardware.ranks_per_node;
    // A launch that the settings rule out is left out.
    failure_of([&] { list.push_back(is_own ? own : describe_launch(other, imagine_plan(other))); });
  }
  return list;
}

}  // namespace

std::string Plan::predict(const Context& imagined, Element field, Element spectrum, const Problem& problem,
                          const Options& options) {
  const ContextState& context = ContextState::of(imagined);
  if (!context.described)
    fail("a prediction needs a described machine; make its context with Context::imagine");
  if (problem.workspace_limit != 0)
    fail("a prediction takes no Problem::workspace_limit; set the chunks to see what more of them save");
  const Settings settings = resolve(options, context.options);
  const planner::Task task =
      agree_on_task(context.communicator, {Operation::transform, field, spectrum}, problem, settings);
  const ImaginedJob job{.gpus_by_node = context.parts_per_rank,
                        .hardware = *context.described,
                        .settings = settings,
                        .task = with_sides(task, problem, planner::Machine(context.parts_per_rank)),
                        .computing_parts = problem.computing_parts};
  const ImaginedPlan plan = imagine_plan(job);
  const model::Topology& topology = plan.topology;
  const model::Decision& decision = plan.decision;

  const model::Estimator estimator(topology, settings.chunks);
  const int group = estimator.busiest_group(decision.timed());
  std::vector schedules{estimator.schedule(reverse(decision.forward, task.backward_scale), group)};
  if (!problem.multipliers.empty()) schedules.push_back(estimator.schedule(decision.forward, group));
  schedules.push_back(estimator.schedule(decision.timed(), group));

  const Json launch = describe_launch(job, plan);
  Json report{{"gpus", topology.nodes.parts()}, {"nodes", topology.nodes.ranks()}};
  report.update(launch);
  report["exchanged_bytes"] = count_exchanged_bytes(decision.forward, topology.ipc_groups);
  report.update(describe_traffic(schedules.back()));
  report.update(describe_memory(schedules, topology.ipc_groups.parts_of(group), problem.borrows_scratch));
  report["capacity_bytes"] = topology.memory_bytes;
  for (const planner::Stage& stage : decision.timed().stages)
    report["stages"].push_back(describe_stage(stage));
  report["launches"] = compare_launches(job, launch);
  return report.dump();
}

}  // namespace hyfft::detail
