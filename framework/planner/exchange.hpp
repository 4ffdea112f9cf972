// One chunk of the exchange between two stages: intersect their tiles, and move the overlaps.
#pragma once

#include <map>
#include <vector>

#include "framework/planner/builder.hpp"
#include "framework/planner/tiles.hpp"

namespace hyfft::planner {

/// Its steps are added in two halves, so that other work can stand between them. An overlap that a kernel
/// cannot store where it belongs travels as a contiguous parcel:
///
///     tile --pack--> outbox --> relay --send-->   --receive--> relay --> inbox --unpack--> tile
///
/// A relay is pinned memory or the gateway's. Each hop is left out where it would change nothing.
class Exchange {
 public:
  /// `scale` is applied on the side whose stage is cut.
  Exchange(Builder& builder, Tiles& from, Tiles& to, int chunk, double scale);

  /// Adds the steps that read the tiles: first what feeds the network, then the copies within the rank.
  void depart();
  /// Adds the steps that wait for the parcels.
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

  [[nodiscard]] Region source(const Overlap& overlap);
  [[nodiscard]] Region target(const Overlap& overlap);
  /// The parcel on the sending part, which `packs` fill unless it can be the tile's own memory.
  Region outgoing_parcel(const Overlap& overlap, std::vector<Step>& packs);
  Region incoming_parcel(const Overlap& overlap);
  [[nodiscard]] bool can_be_parcel(const Region& region, double scale) const;
  Region new_parcel(const Region& contents, int part, Buffer::Kind kind, Use use);
  /// Where MPI sees a parcel: a new place, or the parcel itself.
  Region relay(const Region& parcel, Use use);

  [[nodiscard]] Step make_step(Step::Kind kind, const char* name, int part, Traffic traffic) const;
  [[nodiscard]] Step make_transfer(const char* name, int part, Traffic traffic, const Region& from,
                                   const Region& to) const;
  [[nodiscard]] Step make_message(Step::Kind kind, const Overlap& overlap, const Region& parcel) const;
  [[nodiscard]] std::vector<Step> make_copies(const char* name, Traffic traffic, double scale) const;

  Builder& builder_;
  Tiles& from_;
  Tiles& to_;
  int chunk_;
  double pack_scale_;
  double unpack_scale_;
  Order order_;  // of every parcel: that of the stage not cut, where it can then often stay in place
  std::map<int, Index> used_;  // bytes of each buffer that this chunk's parcels take

  // In the order they are added. Copies are by part, since one launch serves all of a part's overlaps.
  std::vector<Step> network_packs_, sends_, local_packs_, stores_, local_transfers_;
  std::vector<Step> arrivals_, unpacks_;
};

}  // namespace hyfft::planner
