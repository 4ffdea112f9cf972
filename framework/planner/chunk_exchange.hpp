// One chunk of the exchange between two stages. It intersects the tiles of one with those of the other, and
// moves each overlap from the part that has it to the part that needs it.
#pragma once

#include <optional>
#include <vector>

#include "framework/planner/exchange_round.hpp"
#include "framework/planner/tiles.hpp"

namespace hyfft::planner {

/// What the chunks of an exchange have in common.
struct ExchangePattern {
  /// The parts whose boxes overlap, if at least one is on this rank, in an order on which all ranks agree.
  std::vector<PartPair> pairs{};
  std::vector<int> messages_per_peer{};  ///< by endpoint
};

/// This is the only place where an exchange looks at every part.
ExchangePattern find_pattern(const Builder& builder, const Stage& from, const Stage& to);

/// Exactly one of the two stages is cut. Its steps load or store the overlaps themselves: directly in the
/// other stage's array if they can reach it, and otherwise in a packed block. The other stage needs a step to
/// pack or unpack a block only if the overlap cannot travel from, or to, where it lies in that stage's array.
///
/// The steps are added in two halves, `depart` and `arrive`, so that other work can be placed between them.
class ChunkExchange {
 public:
  ChunkExchange(Builder& builder, const Tiles& from, const Tiles& to, const ExchangePattern& pattern,
                int chunk);

  /// For each part, the regions that the cut stage's step loads or stores in this chunk.
  [[nodiscard]] const std::vector<Regions>& pieces() const { return pieces_; }

  /// Adds the steps that pack, send and transfer. Those for other ranks come first, to start the network
  /// early.
  void depart();
  /// Adds the steps that take in what has arrived, and unpack it.
  void arrive();

 private:
  /// A box that moves from one part to another.
  struct Overlap {
    PartPair parts;
    Block box;
  };

  [[nodiscard]] std::vector<Overlap> find_overlaps(const std::vector<PartPair>& pairs) const;
  void move_within_rank(const Overlap& overlap);
  void move_between_ranks(const std::vector<Overlap>& overlaps, const ExchangePattern& pattern);

  /// The region of the overlap in the stage that is not cut. It always lies within a single array.
  [[nodiscard]] Region in_whole(const Overlap& overlap) const;
  /// That region, if it can itself serve as the packed block.
  [[nodiscard]] std::optional<Region> find_in_place(const Overlap& overlap, bool is_narrow) const;
  /// For an overlap within this rank: its packed block on the sending part, or on the receiving one.
  Region outgoing_packed_block(const Overlap& overlap);
  Region incoming_packed_block(const Overlap& overlap);
  /// Has the sending part store the overlap in a packed block. If that takes a copy, it is added to `packs`.
  void fill(const Region& packed_block, const Overlap& overlap, std::vector<Step>& packs);
  /// Has the receiving part load the overlap from a packed block.
  void drain(const Region& packed_block, const Overlap& overlap);
  [[nodiscard]] std::vector<Step> make_copies(const char* name, TrafficDirection traffic) const;

  Builder& builder_;
  const Tiles& from_;
  const Tiles& to_;
  int chunk_;
  bool is_from_cut_;
  ExchangeRound exchange_round_;
  std::vector<Regions> pieces_;
  std::vector<Step> network_packs_, local_packs_, unpacks_;  // by part: one launch serves all of its overlaps
};

}  // namespace hyfft::planner
