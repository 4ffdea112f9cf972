#include "comm/topology/ipc_groups.hpp"

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"

namespace hyfft {
namespace {

struct Candidate {
  int node;
  int parts;
  Device::Kind kind;
};

/// `joins` says whether a rank belongs to the IPC group that starts at `first`.
template <class Joins>
IpcGroups group(const Communicator& communicator, Joins joins) {
  IpcGroups ipc_groups;
  for (int rank = 1; rank < communicator.size(); ++rank) {
    if (joins(ipc_groups.first_ranks.back(), rank)) continue;
    ipc_groups.first_ranks.push_back(rank);
    ipc_groups.mine += rank <= communicator.rank() ? 1 : 0;
  }
  ipc_groups.first_ranks.push_back(communicator.size());
  return ipc_groups;
}

}  // namespace

IpcGroups form_ipc_groups(const Communicator& communicator, int node, const Parts& parts, Peer peer,
                          int most_ranks, LinkHistory& history) {
  const std::vector<Candidate> candidates = communicator.gather_values(
      Candidate{node, static_cast<int>(parts.size()),
                parts.empty() ? Device::Kind::host : parts.front()->device().kind});
  IpcGroups wanted = group(communicator, [&](int first, int rank) {
    const Candidate& a = candidates[first];
    const Candidate& b = candidates[rank];
    return peer != Peer::off && rank - first != most_ranks && a.node == b.node && a.kind == b.kind &&
           a.parts > 0 && b.parts > 0;
  });
  if (wanted.count() == communicator.size()) return wanted;

  std::vector<int> members(wanted.ranks());
  std::iota(members.begin(), members.end(), wanted.first_rank());
  const std::vector<LinkFaults> faults = test_links_between_ranks(communicator, members, parts, history);
  const auto is_sound = [](const LinkFaults& links) { return links.any().empty(); };
  const auto faulty = std::ranges::find_if_not(faults, is_sound);
  if (faulty == faults.end()) return wanted;

  IpcGroups ipc_groups = group(communicator, [&](int first, int rank) {
    const auto next = std::ranges::upper_bound(wanted.first_ranks, rank);
    return first == next[-1] && std::all_of(faults.begin() + first, faults.begin() + *next, is_sound);
  });
  ipc_groups.obstacle = fmt::format("rank {} cannot share memory with the other ranks of its node ({})",
                                    faulty - faults.begin(), faulty->any());
  ipc_groups.garbled = faults[communicator.rank()].garbled;
  return ipc_groups;
}

}  // namespace hyfft
