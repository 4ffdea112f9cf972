// One chunk of the exchange between two stages: intersect their tiles, and move the overlaps.
#pragma once

#include <vector>

#include "framework/planner/exchange_round.hpp"
#include "framework/planner/tiles.hpp"

namespace hyfft::planner {

/// Two parts, numbered over the whole machine, whose boxes in two stages overlap.
struct PartPair {
  int from;
  int to;
};

/// Those with an end on this rank, in an order that is the same on all. Only this looks at every part, once
/// for all chunks.
std::vector<PartPair> find_pairs(const Builder& builder, const Stage& from, const Stage& to);

/// One stage is cut, and its tiles load or store the overlaps themselves: in the other stage's array if they
/// can reach it, and otherwise in a packed block. The other stage packs or unpacks a packed block only if it
/// cannot be its own array. The steps are added in two halves, so that other work can stand between them.
class ChunkExchange {
 public:
  ChunkExchange(Builder& builder, const Tiles& from, const Tiles& to, const std::vector<PartPair>& pairs,
                int chunk);

  /// Where the tiles of the cut stage lie, by part.
  [[nodiscard]] const std::vector<Regions>& pieces() const { return pieces_; }

  /// Adds the steps that start the packed blocks on their way: first what feeds the network.
  void depart();
  /// Adds the steps that wait for them.
  void arrive();

 private:
  /// Parts are numbered over the whole machine.
  struct Overlap {
    int from;
    int to;
    Block box;
    int number = 0;
  };

  [[nodiscard]] std::vector<Overlap> find_overlaps(const std::vector<PartPair>& pairs);
  /// Of the message between two parts, if they need one.
  int next_number(int from, int to);

  void move_within_rank(const Overlap& overlap);

  /// The overlap in the stage that is not cut, where one array has all of it.
  [[nodiscard]] Region in_whole(const Overlap& overlap) const;
  /// The packed block on the sending part. If it must be packed, `packs` do that.
  Region outgoing_packed_block(const Overlap& overlap, std::vector<Step>& packs);
  Region incoming_packed_block(const Overlap& overlap);
  /// Whether it can travel from, or to, where it lies in the stage that is not cut.
  [[nodiscard]] bool can_be_packed_block(const Overlap& overlap) const;
  [[nodiscard]] bool is_narrow(const Overlap& overlap) const;
  [[nodiscard]] std::vector<Step> make_copies(const char* name, Traffic traffic) const;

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
