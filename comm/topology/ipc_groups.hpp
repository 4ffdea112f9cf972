// An IPC group is ranks of one node that share their communication buffers, and so exchange data as the parts
// of one rank do.
#pragma once

#include <hyfft/options.hpp>
#include <span>
#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "comm/topology/link_test.hpp"
#include "kernels/device/part.hpp"

namespace hyfft {

/// Each is a run of consecutive ranks, and may be one rank alone.
struct IpcGroups {
  std::vector<int> first_ranks{0};  ///< of each, and then the number of ranks
  int mine = 0;
  std::string obstacle{};  ///< why some ranks of one node are apart against the settings' wish, if any are
  std::string garbled{};   ///< a link of this rank's to another that failed that test, if any did

  [[nodiscard]] int count() const { return static_cast<int>(first_ranks.size()) - 1; }
  [[nodiscard]] int first_rank() const { return first_ranks[mine]; }
  [[nodiscard]] int ranks() const { return first_ranks[mine + 1] - first_rank(); }

  /// This IPC group's share of a list that is by rank.
  template <class T>
  [[nodiscard]] std::span<const T> members(const std::vector<T>& by_rank) const {
    return std::span(by_rank).subspan(first_rank(), ranks());
  }
};

/// Collective. `node` is a number that the ranks of a node have in common. `most_ranks` is HYFFT_IPC_RANKS.
/// Ranks that fail a test of their links stay apart.
IpcGroups form_ipc_groups(const Communicator& communicator, int node, const Parts& parts, Peer peer,
                          int most_ranks, LinkHistory& history);

}  // namespace hyfft
