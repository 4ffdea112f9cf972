// Decides which packed blocks travel in which message. All that one round has for a peer is one message,
// which is cut only to keep all of the sender's links busy. So an endpoint sends no more messages in a round
// than the larger of its peers and its parts.
//
// Both ends of a message must decide alike, so nothing here depends on the route or the links of either.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// The global numbers of a part that has data, and of a part that needs some of it.
struct PartPair {
  int from;
  int to;
};

/// The most messages that an endpoint sends to each of its peers in one round.
constexpr int messages_per_peer(int parts, int peers) { return std::max(parts / std::max(peers, 1), 1); }

/// Whether a part with the first box sends anything to a part with the second. If it holds for two boxes, it
/// must hold for any that contain them.
using SendsTo = std::function<bool(const Block& from, const Block& to)>;

/// Returns `messages_per_peer` by endpoint, for those that send to another rank in one of `pairs`. The boxes
/// are those of all parts.
std::vector<int> count_messages_per_peer(const Machine& machine, std::span<const PartPair> pairs,
                                         std::span<const Block> from, std::span<const Block> to,
                                         const SendsTo& sends_to);

/// A packed block that goes from one rank to another.
struct RemoteBlock {
  PartPair parts;
  Block box;
  Index bytes;
  /// Its place in an array of this rank, if it is packed there already or can arrive there.
  std::optional<Region> in_place{};
};

/// The indices of a message's blocks, in the order in which they lie in it.
using MessageBlocks = std::vector<int>;
/// The messages that one endpoint sends to another in one round.
using PeerMessages = std::vector<MessageBlocks>;

/// Sorts the blocks of one round into messages. Any two ranks must list the blocks that they share in the
/// same order, and then get their messages in the same order too. A message has the blocks of as few parts as
/// it can at the end that `grouped_by` names, and there those of each part lie together.
std::vector<PeerMessages> cut_into_messages(const Machine& machine, const Rank& rank,
                                            std::span<const RemoteBlock> blocks,
                                            std::span<const int> most_per_peer, int PartPair::* grouped_by);

}  // namespace hyfft::planner
