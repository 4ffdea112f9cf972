// Forms IPC groups: ranks of one node that open each other's communication buffers, and so exchange data as
// the parts of one rank do.
#pragma once

#include <hyfft/options.hpp>
#include <span>
#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "comm/topology/link_test.hpp"
#include "kernels/device/part.hpp"

namespace hyfft {

/// All IPC groups of a communicator. Each is a run of consecutive ranks, and may be a single rank.
struct IpcGroups {
  std::vector<int> first_ranks{0};  ///< the first rank of each group, followed by the number of ranks
  int mine = 0;
  std::string obstacle{};  ///< why ranks that the settings would group are apart, if any are
  std::string garbled{};   ///< describes a link of this rank that garbled data in its test, if any did

  [[nodiscard]] int count() const { return static_cast<int>(first_ranks.size()) - 1; }
  [[nodiscard]] int first_rank() const { return first_ranks[mine]; }
  [[nodiscard]] int ranks() const { return first_ranks[mine + 1] - first_rank(); }
  /// The largest value of HYFFT_IPC_RANKS that joins no ranks of different groups.
  [[nodiscard]] int common_size() const;

  /// The entries of this rank's IPC group, in a list that is indexed by rank.
  template <class T>
  [[nodiscard]] std::span<const T> members(const std::vector<T>& by_rank) const {
    return std::span(by_rank).subspan(first_rank(), ranks());
  }
};

/// Collective. `node` is a number that the ranks of a node have in common. `most_ranks` is HYFFT_IPC_RANKS.
/// Ranks that fail a test of their links stay apart. A rank that lacks peer access to a member of the group
/// before it starts a new group.
IpcGroups form_ipc_groups(const Communicator& communicator, int node, const Parts& parts, Peer peer,
                          int most_ranks, LinkHistory& history);

}  // namespace hyfft
