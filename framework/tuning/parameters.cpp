#include "framework/tuning/parameters.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>

#include "base/fail.hpp"
#include "framework/planner/chunks.hpp"

namespace hyfft::tuning {
namespace {

using detail::PlanOutline;
using detail::Request;

int number_in(const std::string& name, const std::string& value) {
  int number = 0;
  const auto [end, status] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (status != std::errc{} || *end != 0) fail("'{}' is '{}', which is no whole number", name, value);
  return number;
}

TuningParameter one_of(const char* name, const std::vector<std::string>& values) {
  TuningParameter parameter;
  for (const std::string& value : values) parameter.alternatives.push_back({{name, value}});
  return parameter;
}

// Collective. The settings that no rank has fixed.
std::set<std::string> find_open_settings(const PlanOutline& plan) {
  std::set<std::string> open;
  for (const auto& [name, value] : list_tuned_settings(plan.settings)) {
    if (plan.resources->communicator.holds_everywhere(value == "auto")) open.insert(name);
  }
  return open;
}

// Only routes that ask less of MPI than the estimate's, since a wrong guess would crash.
std::vector<std::string> list_routes(const PlanOutline& plan) {
  const bool has_gateways = plan.placement.machine.parts() > plan.placement.machine.ranks();
  std::vector<std::string> routes;
  if (plan.topology.route < MpiRoute::staged) routes.push_back(name_of(MpiRoute::staged));
  if (plan.topology.route < MpiRoute::gateway && has_gateways) routes.push_back(name_of(MpiRoute::gateway));
  return routes;
}

std::vector<std::string> list_peer_settings(const PlanOutline& plan) {
  if (plan.topology.peer == Peer::copy) return {name_of(Peer::store), name_of(Peer::copy)};
  return {name_of(Peer::copy)};
}

TuningParameter chunks_parameter(const PlanOutline& plan) {
  TuningParameter parameter;
  for (int chunks = 1; chunks <= planner::max_chunks; chunks *= 2)
    parameter.alternatives.push_back({{"chunks", fmt::to_string(chunks)}});
  parameter.start = [estimate = plan.decision.most_chunks()](const Choice& choice) {
    const int chunks = choice.contains("chunks") ? number_in("chunks", choice.at("chunks")) : estimate;
    return std::bit_width(static_cast<std::size_t>(chunks - 1));
  };
  return parameter;
}

TuningParameter decomposition_parameter(const Request& request, const PlanOutline& plan) {
  const Placement& placement = plan.placement;
  const planner::Task& task = placement.task;
  TuningParameter parameter;
  std::set<std::string> names;
  for (const planner::Decomposition& decomposition : list_decompositions(task, plan.topology.nodes)) {
    const std::string name = name_of(decomposition);
    if (!names.insert(name).second) continue;
    const bool is_estimate = name == name_of(plan.decision.forward);
    if (!task.multipliers.empty() || !may_cut_either(decomposition)) {
      if (!is_estimate) parameter.alternatives.push_back({{"stages", name}});
      continue;
    }
    for (const int cut : {0, 1}) {
      if (!is_estimate || !plan.decision.forward.stages[cut].is_cut)
        parameter.alternatives.push_back({{"stages", name}, {"cut", fmt::to_string(cut)}});
    }
  }

  // With both sides open, the caller wants the grid distributed over all parts.
  if (request.problem.computing_parts != 0 || (task.field.empty() && task.spectrum.empty())) return parameter;
  constexpr Index most_points_for_one_part = Index{1} << 24;
  const auto computing = static_cast<int>(task.computing.size());
  if (computing > 1 && Box{{}, task.size}.volume() * task.batch <= most_points_for_one_part)
    parameter.alternatives.push_back({{"parts", "1"}});
  if (computing < placement.machine.parts())
    parameter.alternatives.push_back({{"parts", fmt::to_string(placement.machine.parts())}});
  return parameter;
}

}  // namespace

std::vector<TuningParameter> list_parameters(const Request& request, const PlanOutline& estimate) {
  const std::set<std::string> open = find_open_settings(estimate);
  const bool has_gpus = estimate.topology.has_gpus;
  const bool exchanges = estimate.decision.forward.stages.size() > 1;
  const planner::Machine& ipc_groups = estimate.ipc_view.machine;
  const bool has_network = exchanges && ipc_groups.ranks() > 1;
  const bool has_peers = exchanges && ipc_groups.parts() > ipc_groups.ranks();

  std::vector<TuningParameter> parameters;
  if (open.contains("chunks") && exchanges) parameters.push_back(chunks_parameter(estimate));
  parameters.push_back(decomposition_parameter(request, estimate));
  if (open.contains("mpi_route") && has_network && has_gpus)
    parameters.push_back(one_of("mpi_route", list_routes(estimate)));
  // NCCL is not tried: nothing can interrupt a wait in its start-up, and using it restricts the whole
  // program.
  if (open.contains("exchange") && has_network) parameters.push_back(one_of("exchange", {"alltoall"}));
  if (open.contains("peer") && has_peers && has_gpus)
    parameters.push_back(one_of("peer", list_peer_settings(estimate)));
  if (open.contains("kernels") && has_gpus) parameters.push_back(one_of("kernels", {"own", "cufft"}));
  if (open.contains("streams") && exchanges && has_gpus)
    parameters.push_back(one_of("streams", {"1", "2", "8"}));
  return parameters;
}

Request with_alternatives(Request request, const Choice& choice) {
  for (const auto& [name, value] : choice) {
    if (name == "parts") {
      request.problem.computing_parts = number_in(name, value);
    } else if (name == "stages") {
      request.overrides.stages = value;
    } else if (name == "cut") {
      const int cut = number_in(name, value);
      if (cut != 0 && cut != 1) fail("'cut' is {}, but it must be 0 or 1", value);
      request.overrides.first_cut = cut;
    } else {
      set_option(request.options, name, value);
    }
  }
  return request;
}

}  // namespace hyfft::tuning
