#include "framework/planner/messages.hpp"

#include <tuple>

namespace hyfft::planner {
namespace {

std::span<const Block> boxes_of_endpoint(const Machine& machine, std::span<const Block> boxes, int endpoint) {
  return boxes.subspan(machine.first_part_of_endpoint(endpoint), machine.parts_of_endpoint(endpoint));
}

Block hull_of_all(std::span<const Block> boxes) {
  Block all;
  for (const Block& box : boxes) all = hull(all, box);
  return all;
}

/// A block's place in the order on which all ranks agree. Each endpoint sends to the next higher one first,
/// so that they do not all send to the same one at once.
struct SortedBlock {
  int distance;
  int sender;
  int group;  // its part at the end by which the blocks are grouped
  int other_part;
  int index;

  [[nodiscard]] auto endpoints() const { return std::tie(distance, sender); }
  [[nodiscard]] auto key() const { return std::tie(distance, sender, group, other_part, index); }
};

// Cuts between the groups if there are enough of them, and otherwise between any blocks.
PeerMessages cut_evenly(std::span<const SortedBlock> blocks, Index count) {
  const auto starts_group = [&](Index i) { return i > 0 && blocks[i].group != blocks[i - 1].group; };
  Index groups = 1;
  for (Index i = 0; i < std::ssize(blocks); ++i) groups += starts_group(i) ? 1 : 0;
  PeerMessages messages(count);
  for (Index i = 0, group = 0; i < std::ssize(blocks); ++i) {
    group += starts_group(i) ? 1 : 0;
    const Index message = groups >= count ? group * count / groups : i * count / std::ssize(blocks);
    messages[message].push_back(blocks[i].index);
  }
  return messages;
}

}  // namespace

// Bounding boxes rule out most endpoints, and the count stops as soon as it means one message for each peer.
std::vector<int> count_messages_per_peer(const Machine& machine, std::span<const PartPair> pairs,
                                         std::span<const Block> from, std::span<const Block> to,
                                         const SendsTo& sends_to) {
  std::vector<Block> hulls(machine.endpoints());
  for (int endpoint = 0; endpoint < machine.endpoints(); ++endpoint)
    hulls[endpoint] = hull_of_all(boxes_of_endpoint(machine, to, endpoint));

  const auto count_for = [&](int sender, int rank) {
    const std::span<const Block> held = boxes_of_endpoint(machine, from, sender);
    const Block all_held = hull_of_all(held);
    const auto is_peer = [&](int receiver) {
      return sends_to(all_held, hulls[receiver]) &&
             machine.rank_of(machine.first_part_of_endpoint(receiver)) != rank &&
             std::ranges::any_of(boxes_of_endpoint(machine, to, receiver), [&](const Block& wanted) {
               return std::ranges::any_of(held, [&](const Block& box) { return sends_to(box, wanted); });
             });
    };
    const int parts = machine.parts_of_endpoint(sender);
    int peers = 0;
    for (int step = 1; step < machine.endpoints() && messages_per_peer(parts, peers) > 1; ++step)
      peers += is_peer((sender + step) % machine.endpoints()) ? 1 : 0;
    return messages_per_peer(parts, peers);
  };

  std::vector<int> counts(machine.endpoints());
  for (const PartPair& pair : pairs) {
    const int sender = machine.endpoint_of(pair.from);
    if (counts[sender] != 0) continue;
    if (const int rank = machine.rank_of(pair.from); rank != machine.rank_of(pair.to))
      counts[sender] = count_for(sender, rank);
  }
  return counts;
}

std::vector<PeerMessages> cut_into_messages(const Machine& machine, const Rank& rank,
                                            std::span<const RemoteBlock> blocks,
                                            std::span<const int> most_per_peer, int PartPair::* grouped_by) {
  const auto other_end = grouped_by == &PartPair::from ? &PartPair::to : &PartPair::from;
  std::vector<SortedBlock> sorted;
  sorted.reserve(blocks.size());
  for (int index = 0; index < std::ssize(blocks); ++index) {
    const PartPair& parts = blocks[index].parts;
    const int sender = machine.endpoint_of(parts.from);
    const int distance = (machine.endpoint_of(parts.to) - sender + machine.endpoints()) % machine.endpoints();
    sorted.push_back({distance, sender, parts.*grouped_by, parts.*other_end, index});
  }
  std::ranges::sort(sorted, {}, &SortedBlock::key);

  std::vector<PeerMessages> by_peer;
  for (auto first = sorted.begin(); first != sorted.end();) {
    auto end = first;
    Index bytes = 0;
    for (; end != sorted.end() && end->endpoints() == first->endpoints(); ++end)
      bytes += blocks[end->index].bytes;
    const Index most = std::min<Index>(most_per_peer[first->sender], end - first);
    by_peer.push_back(cut_evenly({first, end}, std::clamp<Index>(bytes / rank.least_message_bytes, 1, most)));
    first = end;
  }
  return by_peer;
}

}  // namespace hyfft::planner
