// One chunk of the exchange between two stages: intersect their tiles, and move the overlaps.
#pragma once

#include <map>
#include <vector>

#include "framework/planner/builder.hpp"
#include "framework/planner/tiles.hpp"

namespace hyfft::planner {

/// One stage is cut, and its tiles load or store the overlaps themselves: in the other stage's array if they
/// can reach it, and otherwise in a contiguous parcel, which travels:
///
///     outbox --> relay --send-->   --receive--> relay --> inbox
///
/// A relay is pinned memory or the gateway's. The other stage packs or unpacks a parcel only if it cannot be
/// its own array. The steps are added in two halves, so that other work can stand between them.
class Exchange {
 public:
  Exchange(Builder& builder, const Tiles& from, const Tiles& to, int chunk);

  /// Where the tiles of the cut stage lie, by part.
  [[nodiscard]] const std::vector<Regions>& pieces() const { return pieces_; }

  /// Adds the steps that start the parcels on their way: first what feeds the network.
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

  [[nodiscard]] bool is_mine(int part) const;
  [[nodiscard]] int local(int part) const { return part - builder_.first_part(); }
  [[nodiscard]] std::vector<Overlap> find_overlaps();

  void send(const Overlap& overlap);
  void receive(const Overlap& overlap);
  void move_within_rank(const Overlap& overlap);

  /// The overlap in the array of the stage that is not cut.
  [[nodiscard]] Region in_whole(const Overlap& overlap) const;
  /// The parcel on the sending part. If it must be packed, `packs` do that.
  Region outgoing_parcel(const Overlap& overlap, std::vector<Step>& packs);
  Region incoming_parcel(const Overlap& overlap);
  [[nodiscard]] bool can_be_parcel(const Region& region) const;
  Region new_parcel(const Block& box, int part, Buffer::Kind kind, Use use);
  /// Where MPI sees a parcel: a new place, or the parcel itself.
  Region relay(const Region& parcel, Use use);

  [[nodiscard]] Step make_step(Step::Kind kind, const char* name, int part, Traffic traffic) const;
  [[nodiscard]] Step make_transfer(const char* name, int part, Traffic traffic, const Region& from,
                                   const Region& to) const;
  [[nodiscard]] Step make_message(Step::Kind kind, const Overlap& overlap, const Region& parcel) const;
  [[nodiscard]] std::vector<Step> make_copies(const char* name, Traffic traffic) const;

  Builder& builder_;
  const Tiles& from_;
  const Tiles& to_;
  int chunk_;
  bool is_from_cut_;
  Order order_;  // of every parcel: that of the stage not cut, where it can then often stay in place
  std::map<int, Index> used_;  // bytes of each buffer that this chunk's parcels take
  std::vector<Regions> pieces_;

  // In the order they are added. Copies are by part, since one launch serves all of a part's overlaps.
  std::vector<Step> network_packs_, sends_, local_packs_, local_transfers_;
  std::vector<Step> arrivals_, unpacks_;
};

}  // namespace hyfft::planner
