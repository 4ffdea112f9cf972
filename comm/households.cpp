#include "comm/households.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/fail.hpp"

namespace hyfft {
namespace {

struct Candidate {
  int node;
  int parts;
  Device::Kind kind;
};

/// `joins` says whether a rank belongs to the household that starts at `first`.
template <class Joins>
Households group(const Communicator& communicator, Joins joins) {
  Households households;
  for (int rank = 1; rank < communicator.size(); ++rank) {
    if (joins(households.first_ranks.back(), rank)) continue;
    households.first_ranks.push_back(rank);
    households.mine += rank <= communicator.rank() ? 1 : 0;
  }
  households.first_ranks.push_back(communicator.size());
  return households;
}

}  // namespace

Households form_households(const Communicator& communicator, int node, const Parts& parts, Peer peer,
                           int most_ranks, LinkHistory& history) {
  const std::vector<Candidate> candidates = communicator.gather_values(
      Candidate{node, static_cast<int>(parts.size()),
                parts.empty() ? Device::Kind::host : parts.front()->device().kind});
  Households wanted = group(communicator, [&](int first, int rank) {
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

  Households households = group(communicator, [&](int first, int rank) {
    const auto next = std::ranges::upper_bound(wanted.first_ranks, rank);
    return first == next[-1] && std::all_of(faults.begin() + first, faults.begin() + *next, is_sound);
  });
  households.obstacle = fmt::format("rank {} cannot share memory with the other ranks of its node ({})",
                                    faulty - faults.begin(), faulty->any());
  households.garbled = faults[communicator.rank()].garbled;
  return households;
}

}  // namespace hyfft
