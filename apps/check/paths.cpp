#include "apps/check/paths.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace app {
namespace {

using hyfft::Exchange;
using hyfft::MpiRoute;
using hyfft::Peer;

std::size_t count_nodes(const Json& report) {
  std::set<int> nodes;
  for (const Json& rank : report["ranks"]) nodes.insert(rank["node"].get<int>());
  return nodes.size();
}

bool has_rank_with_several_gpus(const Json& report) {
  std::map<int, std::set<std::string>> gpus;
  for (const Json& part : report["parts"]) gpus[part["rank"]].insert(part.value("uuid", ""));
  return std::ranges::any_of(gpus, [](const auto& entry) { return entry.second.size() > 1; });
}

bool has_rank_with_several_parts(const Json& report) {
  return report["parts"].size() > report["ranks"].size();
}

// The longest run of consecutive ranks on one node, which could form an IPC group.
int count_neighbours(const Json& report) {
  int most = 0;
  int run = 0;
  for (int node = -1; const Json& rank : report["ranks"]) {
    run = std::exchange(node, rank["node"].get<int>()) == rank["node"] ? run + 1 : 1;
    most = std::max(most, run);
  }
  return most;
}

// Returns why a route cannot be tried, if it cannot. A plan trusts the route that it is asked for, and an MPI
// that does not support that route crashes.
std::string obstacle_to(MpiRoute route, const Json& report) {
  const bool has_gpus =
      std::ranges::any_of(report["parts"], [](const Json& part) { return part.contains("uuid"); });
  if (route == MpiRoute::gateway && !has_rank_with_several_parts(report)) return "no rank has two parts";
  if (route == MpiRoute::staged || !has_gpus) return "";
  if (report["cuda_aware_mpi"] == false) return "MPI does not say that it is CUDA-aware";
  if (route == MpiRoute::direct && has_rank_with_several_gpus(report) &&
      report["mpi_takes_several_gpus"] == false)
    return "MPI is not known to take several GPUs in a rank";
  return "";
}

std::vector<DataPath> list_paths_within_nodes(const Json& report) {
  const char* obstacle = report["parts"].size() == count_nodes(report) ? "no node has two parts" : "";
  // Ask for IPC groups of an explicit size, so that a plan that cannot have them is refused instead of
  // falling back to MPI.
  const int neighbours = report["settings"]["HYFFT_IPC_RANKS"] == "1" ? 1 : count_neighbours(report);
  const char* to_peers = neighbours == 1 && !has_rank_with_several_parts(report) && *obstacle == 0
                             ? "MPI carries all data, since no two parts share their communication buffers"
                             : obstacle;
  const auto by_peers = [&](const std::string& name, Peer peer) {
    DataPath path{"HYFFT_PEER=" + name, {.peer = peer}, to_peers};
    if (report["settings"]["HYFFT_IPC_RANKS"] == "auto") path.options.ipc_ranks = neighbours;
    return path;
  };
  return {by_peers("store", Peer::store),
          by_peers("copy", Peer::copy),
          {"HYFFT_PEER=off", {.peer = Peer::off, .mpi_route = MpiRoute::automatic}, obstacle}};
}

std::vector<DataPath> list_paths_between_ranks(const Json& report) {
  const auto by_route = [&](const std::string& name, MpiRoute route) {
    return DataPath{"HYFFT_MPI_ROUTE=" + name,
                    {.mpi_route = route, .exchange = Exchange::p2p},
                    obstacle_to(route, report)};
  };
  std::vector<DataPath> paths{
      by_route("direct", MpiRoute::direct),
      by_route("gateway", MpiRoute::gateway),
      by_route("staged", MpiRoute::staged),
      {"HYFFT_EXCHANGE=alltoall", {.mpi_route = MpiRoute::automatic, .exchange = Exchange::alltoall}},
      {"HYFFT_EXCHANGE=nccl", {.exchange = Exchange::nccl}}};
  for (DataPath& path : paths) {
    if (report["ranks"].size() == 1) path.obstacle = "there is one rank";
    if (count_nodes(report) == 1) path.options.ipc_ranks = 1;  // or no data would take this path
  }
  return paths;
}

}  // namespace

std::vector<DataPath> list_paths(const Json& report) {
  std::vector<DataPath> paths{{"your settings"}};
  std::ranges::copy(list_paths_within_nodes(report), std::back_inserter(paths));
  std::ranges::copy(list_paths_between_ranks(report), std::back_inserter(paths));
  return paths;
}

}  // namespace app
