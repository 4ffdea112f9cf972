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

/// Whether `rank` and each of the ranks from `first` up to it have peer access to each other.
bool has_peer_access(const std::vector<LinkFaults>& faults, int first, int rank) {
  for (int other = first; other < rank; ++other) {
    if (std::ranges::count(faults[rank].unreachable, other) > 0 ||
        std::ranges::count(faults[other].unreachable, rank) > 0)
      return false;
  }
  return true;
}

/// Empty if no rank has a fault.
std::string describe_obstacle(const std::vector<LinkFaults>& faults) {
  for (int rank = 0; rank < std::ssize(faults); ++rank) {
    if (!faults[rank].any().empty()) {
      return fmt::format("rank {} cannot share memory with the other ranks of its node ({})", rank,
                         faults[rank].any());
    }
  }
  for (int rank = 0; rank < std::ssize(faults); ++rank) {
    if (!faults[rank].unreachable.empty())
      return fmt::format("rank {} has no peer access to rank {}", rank, faults[rank].unreachable.front());
  }
  return {};
}

}  // namespace

int IpcGroups::common_size() const {
  return std::accumulate(first_ranks.begin(), first_ranks.end(), 0,
                         [](int a, int b) { return std::gcd(a, b); });
}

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
  const std::string obstacle = describe_obstacle(faults);
  if (obstacle.empty()) return wanted;

  const auto is_sound = [](const LinkFaults& links) { return links.any().empty(); };
  IpcGroups ipc_groups = group(communicator, [&](int first, int rank) {
    const auto next = std::ranges::upper_bound(wanted.first_ranks, rank);
    return first >= next[-1] && std::all_of(faults.begin() + next[-1], faults.begin() + *next, is_sound) &&
           has_peer_access(faults, first, rank);
  });
  ipc_groups.obstacle = obstacle;
  ipc_groups.garbled = faults[communicator.rank()].garbled;
  return ipc_groups;
}

}  // namespace hyfft
