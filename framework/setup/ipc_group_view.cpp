#include "framework/setup/ipc_group_view.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "base/fail.hpp"
#include "base/log.hpp"
#include "comm/transport/transport.hpp"
#include "framework/model/topology.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

std::vector<Device> devices_of(const Parts& parts) {
  std::vector<Device> devices;
  for (const auto& part : parts) devices.push_back(part->device());
  return devices;
}

std::vector<Link> broken_links_among(const Parts& parts, Peer peer, const NodeInfo& node_info) {
  return peer == Peer::off ? std::vector<Link>{} : node_info.own_links.broken_among(parts);
}

// Collective.
void warn_on_first_rank(const Communicator& communicator, const std::vector<std::string>& mine, Log log) {
  const std::vector<std::string> all = communicator.gather_distinct(mine);
  if (communicator.rank() == 0 && log != Log::off) std::ranges::for_each(all, warn_once);
}

// How a part reaches another of its rank, if `usual` is how it would with peer access. A part also loads from
// its peers, so data crosses a link in both directions.
Peer connect(Part& from, const Part& to, Peer wanted, Peer usual, const std::vector<Link>& broken_links) {
  if (&from == &to) return Peer::store;
  if (wanted == Peer::off) return Peer::off;
  for (const Link& link : {Link{from.device(), to.device()}, Link{to.device(), from.device()}}) {
    if (std::ranges::count(broken_links, link) == 0) continue;
    if (wanted == Peer::automatic) return Peer::off;
    fail("HYFFT_PEER is {}, but {}; use auto or off", name_of(wanted), describe_broken(link));
  }
  // Copies work without peer access too, but with it they need not pass through the host.
  if (from.connect(to)) return usual;
  if (wanted == Peer::store) {
    fail("HYFFT_PEER is store, but {} has no peer access to {}; use auto or copy", name_of(from.device()),
         name_of(to.device()));
  }
  return Peer::copy;
}

// Collective. The PCI address of each part of the IPC group.
std::vector<std::string> gather_addresses(const PlanResources& resources, const IpcGroups& ipc_groups) {
  std::vector<std::string> addresses;
  for (const auto& part : resources.parts) addresses.push_back(part->pci_address());
  if (ipc_groups.count() == resources.communicator.size()) return addresses;
  return join_members(ipc_groups, resources.communicator.gather_texts(addresses));
}

struct OwnLinks {
  std::vector<Peer> rows{};  ///< this rank's rows of `planner::Rank::links`, one after another
  std::vector<std::string> warnings{};
};

// `addresses` are those of the IPC group's parts, among which this rank's start at `first_part`. The links to
// the other ranks have passed their test, or there would be no such group.
OwnLinks choose_links(const Parts& parts, const std::vector<std::string>& addresses, int first_part,
                      Peer wanted, const std::vector<Link>& broken_links, const NodeInfo& node_info) {
  OwnLinks links;
  bool has_unknown_link = false;
  const auto usual_between = [&](int from, int to) {
    if (wanted != Peer::automatic) return wanted;
    const LinkKind kind = node_info.kind_of_link(addresses[from], addresses[to]);
    has_unknown_link = has_unknown_link || kind == LinkKind::unknown;
    return suits_peer_stores(kind) ? Peer::store : Peer::copy;
  };
  for (int from = 0; from < std::ssize(parts); ++from) {
    for (int to = 0; to < std::ssize(addresses); ++to) {
      const Peer usual = usual_between(first_part + from, to);
      const bool is_own = to >= first_part && to < first_part + std::ssize(parts);
      links.rows.push_back(
          is_own ? connect(*parts[from], *parts[to - first_part], wanted, usual, broken_links) : usual);
    }
  }
  std::ranges::transform(broken_links, std::back_inserter(links.warnings), warn_about_broken);
  if (has_unknown_link) {
    links.warnings.emplace_back(
        "NVML cannot say what links a node's GPUs, so copy engines move their data; over NVLink, set "
        "HYFFT_PEER=store, and otherwise HYFFT_PEER=copy");
  }
  return links;
}

/// Collective. The ranks of this node that have GPUs. It is empty if this rank has none, or if they all share
/// one IPC group and so send each other no messages.
std::vector<int> find_gpu_neighbours(const Communicator& communicator, int node, const Parts& parts,
                                     const IpcGroups& ipc_groups) {
  const std::vector<int> nodes = communicator.gather_values(has_gpus(parts) ? node : -1);
  std::vector<int> ranks;
  for (int rank = 0; has_gpus(parts) && rank < communicator.size(); ++rank) {
    if (nodes[rank] == node) ranks.push_back(rank);
  }
  if (std::ssize(ranks) <= ipc_groups.ranks()) return {};
  return ranks;
}

// Collective.
bool has_several_nodes(const Communicator& communicator, const NodeInfo& node_info) {
  return !communicator.holds_everywhere(node_info.node == 0);
}

// Collective. The links between the IPC groups of a node are tested only if a rank would give its GPUs'
// memory to MPI or NCCL.
RouteChoice choose_tested_route(const Communicator& communicator, const Parts& parts,
                                const Settings& settings, Exchange transport_kind, const NodeInfo& node_info,
                                const std::vector<Link>& broken_links, const IpcGroups& ipc_groups,
                                bool spans_nodes) {
  if (!node_info.mpi) return {};
  const std::vector<Device> devices = devices_of(parts);
  BarredLinks barred;
  const auto choose = [&] {
    return choose_route(settings.mpi_route, barred, *node_info.mpi, devices, transport_kind, spans_nodes);
  };
  const char* off = "HYFFT_PEER is off";
  if (settings.peer == Peer::off && parts.size() > 1) barred.within_rank = off;
  if (!broken_links.empty()) barred.within_rank = describe_broken(broken_links.front());
  if (ipc_groups.count() == 1) return choose();

  const std::vector<int> neighbours = find_gpu_neighbours(communicator, node_info.node, parts, ipc_groups);
  if (!neighbours.empty()) barred.between_ranks = settings.peer == Peer::off ? off : ipc_groups.garbled;
  const bool needs_no_test =
      neighbours.empty() || settings.peer == Peer::off || choose().route == MpiRoute::staged;
  if (!communicator.holds_everywhere(needs_no_test)) {
    const std::vector<LinkFaults> faults = test_links_between_ranks(
        communicator, neighbours.empty() ? std::vector{communicator.rank()} : neighbours, parts,
        node_info.link_history);
    for (const int rank : neighbours) {
      if (!faults[rank].garbled.empty()) barred.between_ranks = faults[rank].garbled;
      if (!faults[rank].untested.empty())
        barred.untested = fmt::format("rank {} cannot test its links to the node's other GPUs ({})", rank,
                                      faults[rank].untested);
    }
  }
  return choose();
}

/// Whether MPI may be given the memory of this rank's GPUs. Some MPIs work with only one GPU in a process,
/// and an earlier plan may have given them another.
bool claim_gpus(const Parts& parts, const MpiAbilities& mpi) {
  return mpi.takes_several_gpus || !has_gpus(parts) || claim_gpu_for_mpi(parts.front()->device());
}

/// What the members of an IPC group must reconcile, since they all write the same schedule.
struct RankSettings {
  int streams;
  MpiRoute route;
  bool has_own_kernels;
};

// Collective. NCCL's kernels and barriers both spin, and could hold each other up. So if NCCL has any
// messages, it has all that go between ranks.
IpcGroups choose_ipc_groups(const Communicator& communicator, const Parts& parts, const Settings& settings,
                            const NodeInfo& node_info) {
  IpcGroups groups = form_ipc_groups(communicator, node_info.node, parts, settings.peer, settings.ipc_ranks,
                                     node_info.link_history);
  if (settings.exchange != Exchange::nccl || groups.count() == 1) return groups;
  groups.first_ranks.resize(communicator.size() + 1);
  std::iota(groups.first_ranks.begin(), groups.first_ranks.end(), 0);
  groups.mine = communicator.rank();
  return groups;
}

}  // namespace

RouteChoice predict_route(const Communicator& communicator, const std::vector<Device>& devices,
                          const Settings& settings, const NodeInfo& node_info) {
  if (communicator.size() == 1)
    return choose_route(settings.mpi_route, {}, node_info.mpi.value(), devices, settings.exchange);
  const Parts parts = open_parts(devices);
  const IpcGroups ipc_groups = choose_ipc_groups(communicator, parts, settings, node_info);
  const bool spans_nodes = has_several_nodes(communicator, node_info);
  return choose_tested_route(communicator, parts, settings, settings.exchange, node_info,
                             broken_links_among(parts, settings.peer, node_info), ipc_groups, spans_nodes);
}

IpcGroupView make_ipc_group_view(const PlanResources& resources, const Placement& placement,
                                 const Settings& settings, const NodeInfo& node_info) {
  const auto& [communicator, parts] = resources;
  const Exchange transport_kind = choose_transport(settings.exchange, communicator, placement.devices);
  const std::vector<Link> broken_links = broken_links_among(parts, settings.peer, node_info);
  IpcGroupView view{choose_ipc_groups(communicator, parts, settings, node_info)};
  const IpcGroups& ipc_groups = view.ipc_groups;
  if (!ipc_groups.obstacle.empty() && (settings.peer == Peer::store || settings.ipc_ranks != 0))
    fail("{}; set HYFFT_IPC_RANKS to 1, or leave it and HYFFT_PEER at auto", ipc_groups.obstacle);
  const bool spans_nodes = has_several_nodes(communicator, node_info);
  RouteChoice route = choose_tested_route(communicator, parts, settings, transport_kind, node_info,
                                          broken_links, ipc_groups, spans_nodes);
  const bool uses_mpi = ipc_groups.count() > 1 && transport_kind != Exchange::nccl;
  if (uses_mpi && route.route != MpiRoute::staged && !claim_gpus(parts, node_info.mpi.value()) &&
      settings.mpi_route == MpiRoute::automatic) {
    route = {MpiRoute::staged, "MPI has had another GPU of this rank, and is not known to take several"};
  }
  const auto first_part_of = [&](int ipc_group) {
    return placement.machine.first_part(ipc_groups.first_ranks[ipc_group]);
  };
  std::vector<int> sizes(ipc_groups.count());
  for (int i = 0; i < ipc_groups.count(); ++i) sizes[i] = first_part_of(i + 1) - first_part_of(i);
  view.machine = model::with_endpoints(planner::Machine(sizes), placement.machine, transport_kind);
  if (ipc_groups.count() > 1) view.transport_kind = transport_kind;
  view.uses_tcp = node_info.mpi && node_info.mpi->uses_tcp(spans_nodes);
  view.own_rank = communicator.rank();
  view.first_part = placement.machine.first_part(communicator.rank()) - first_part_of(ipc_groups.mine);

  const int size = sizes[ipc_groups.mine];
  planner::Rank& rank = view.rank = {
      ipc_groups.mine, {}, route.route, settings.streams == 0 ? planner::usual_streams : settings.streams};
  const std::vector<std::string> addresses = gather_addresses(resources, ipc_groups);
  for (const std::string& address : addresses)
    rank.devices.push_back(static_cast<int>(std::ranges::find(addresses, address) - addresses.begin()));
  const OwnLinks own_links =
      choose_links(parts, addresses, view.first_part, settings.peer, broken_links, node_info);
  const std::vector<Peer> links = join_lists(communicator, ipc_groups, own_links.rows);
  for (auto row = links.begin(); row != links.end(); row += size) rank.links.emplace_back(row, row + size);
  warn_on_first_rank(communicator, own_links.warnings, settings.log);

  const RankSettings mine{rank.streams, route.route,
                          settings.kernels != Kernels::cufft && settings.effort != Effort::instant};
  rank.may_pad_rows = true;
  for (const RankSettings& member : join_lists(communicator, ipc_groups, std::vector{mine})) {
    rank.streams = std::min(rank.streams, member.streams);
    rank.route = std::max(rank.route, member.route);  // a later route asks less of MPI
    rank.may_pad_rows = rank.may_pad_rows && member.has_own_kernels;
  }
  view.route_reason = rank.route == route.route ? route.reason : "another rank of the node needs that";
  return view;
}

planner::Schedule as_member(planner::Schedule schedule, const IpcGroupView& view,
                            const Placement& placement) {
  const int all = view.rank.parts();
  const auto own = static_cast<int>(placement.devices.size());
  const auto renumber = [&](int& part) { part = (part - view.first_part + all) % all; };
  for (planner::Buffer& buffer : schedule.buffers) {
    renumber(buffer.part);
    buffer.argument = buffer.argument / all * own + buffer.part;
  }
  for (planner::Step& step : schedule.steps) {
    renumber(step.part);
    if (step.is_message()) step.peer = placement.machine.rank_of(step.peer_part);
  }
  if (!schedule.devices.empty())
    std::ranges::rotate(schedule.devices, schedule.devices.begin() + view.first_part);
  if (view.first_part != 0) schedule.exchanged_bytes = 0;  // the first member counts them all
  return schedule;
}

}  // namespace hyfft
