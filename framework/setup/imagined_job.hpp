// What planning would find out and decide for a job on a machine that is only described: its ranks, IPC
// groups, links and route, and then its decomposition and chunks.
#pragma once

#include <vector>

#include "framework/model/decision.hpp"
#include "framework/setup/settings.hpp"

namespace hyfft {

struct ImaginedJob {
  std::vector<int> gpus_by_node{};
  model::Hardware hardware{};  ///< its `ranks_per_node` says how the job is launched
  Settings settings{};
  planner::Task task{};  ///< a side that is not open has a box for each GPU
  int computing_parts = 0;
};

struct ImaginedPlan {
  planner::Task task;  ///< with its computing parts
  model::Topology topology;
  model::Decision decision;
};

/// Throws if a real plan would refuse the route or the transport that the settings ask for. The number of
/// chunks comes from the settings, not from `overrides`.
ImaginedPlan imagine_plan(const ImaginedJob& job, model::Overrides overrides = {});

}  // namespace hyfft
