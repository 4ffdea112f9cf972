// One chunk of the exchange between two stages. It intersects the tiles of one with those of the other, and
// moves each overlap from the part that has it to the part that needs it.
#pragma once

#include <vector>

#include "framework/planner/exchange_round.hpp"
#include "framework/planner/tiles.hpp"

namespace hyfft::planner {

/// The global numbers of two parts whose boxes in consecutive stages overlap.
struct PartPair {
  int from;
  int to;
};

/// Finds the pairs with at least one part on this rank, in an order on which all ranks agree. This is the
/// only place where an exchange looks at every part, and its result serves all chunks.
std::vector<PartPair> find_pairs(const Builder& builder, const Stage& from, const Stage& to);

/// Exactly one of the two stages is cut. Its steps load or store the overlaps themselves: directly in the
/// other stage's array if they can reach it, and otherwise in a packed block. The other stage needs a step to
/// pack or unpack a block only if the overlap cannot travel from, or to, where it lies in that stage's array.
///
/// The steps are added in two halves, `depart` and `arrive`, so that other work can be placed between them.
class ChunkExchange {
 public:
  ChunkExchange(Builder& builder, const Tiles& from, const Tiles& to, const std::vector<PartPair>& pairs,
                int chunk);

  /// For each part, the regions that the cut stage's step loads or stores in this chunk.
  [[nodiscard]] const std::vector<Regions>& pieces() const { return pieces_; }

  /// Adds the steps that pack, send and transfer. Those for other ranks come first, to start the network
  /// early.
  void depart();
  /// Adds the steps that take in what has arrived, and unpack it.
  void arrive();

 private:
  /// A box that moves from one part to another. Both have global numbers.
  struct Overlap {
    int from;
    int to;
    Block box;
    int number = 0;
  };

  [[nodiscard]] std::vector<Overlap> find_overlaps(const std::vector<PartPair>& pairs);
  /// Takes the next number for a message between two parts. Within this rank they need no message, and it is
  /// 0.
  int next_number(int from, int to);

  void move_within_rank(const Overlap& overlap);

  /// The region of the overlap in the stage that is not cut. It always lies within a single array.
  [[nodiscard]] Region in_whole(const Overlap& overlap) const;
  /// Returns the overlap's packed block on the sending part. If that needs packing, adds the copy to `packs`.
  Region outgoing_packed_block(const Overlap& overlap, std::vector<Step>& packs);
  Region incoming_packed_block(const Overlap& overlap);
  /// Whether the overlap's region in the stage that is not cut can itself serve as the packed block.
  [[nodiscard]] bool can_be_packed_block(const Overlap& overlap) const;
  [[nodiscard]] bool is_narrow(const Overlap& overlap) const;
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
