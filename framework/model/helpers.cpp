#include "framework/model/helpers.hpp"

#include "framework/model/decision.hpp"
#include "framework/model/estimate.hpp"

namespace hyfft::model {
namespace {

double seconds_with(const planner::PartSelection& selection, const Hardware& hardware, Peer peer) {
  const Topology topology{.nodes = selection.machine,
                          .ipc_groups = selection.machine,
                          .ranks = selection.machine,
                          .hardware = hardware,
                          .peer = described_link(hardware, peer),
                          .memory_bytes = static_cast<Index>(hardware.memory_bytes)};
  return Estimator(topology).seconds(decide(selection.task, selection.decomposition, topology, {}).timed());
}

}  // namespace

planner::SharingGains judge_sharing(const std::optional<Hardware>& hardware, Peer peer) {
  return [=](const planner::PartSelection& shared, const planner::PartSelection& alone) {
    constexpr double clear_gain = 0.8;  // a helper also takes its GPU's memory and time from other work
    return hardware &&
           seconds_with(shared, *hardware, peer) < clear_gain * seconds_with(alone, *hardware, peer);
  };
}

}  // namespace hyfft::model
