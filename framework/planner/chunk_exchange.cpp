#include "framework/planner/chunk_exchange.hpp"

#include <algorithm>
#include <utility>

namespace hyfft::planner {

std::vector<PartPair> find_pairs(const Builder& builder, const Stage& from, const Stage& to) {
  const int parts = builder.machine().parts();
  std::vector<PartPair> pairs;
  for (int sender = 0; sender < parts; ++sender) {
    const int first = builder.is_mine(sender) ? 0 : builder.first_part();
    const int last = builder.is_mine(sender) ? parts : first + builder.rank().parts();
    for (int receiver = first; receiver < last; ++receiver) {
      if (!intersect(from.after.boxes[sender], to.before.boxes[receiver]).empty())
        pairs.push_back({sender, receiver});
    }
  }
  // Each part sends to the next higher part first, so that they do not all send to part 0 at once.
  std::ranges::stable_sort(pairs, {},
                           [&](const PartPair& pair) { return (pair.to - pair.from + parts) % parts; });
  return pairs;
}

// The exchanges before and after a cut stage run at the same time, so each has its own ring of buffer slots.
// Packed blocks have the axis order of the stage that is not cut, which then often needs no copy.
ChunkExchange::ChunkExchange(Builder& builder, const Tiles& from, const Tiles& to,
                             const std::vector<PartPair>& pairs, int chunk)
    : builder_(builder),
      from_(from),
      to_(to),
      chunk_(chunk),
      is_from_cut_(from.stage().is_cut),
      exchange_round_(builder, {.stage = from.number(),
                                .chunk = chunk,
                                .slot = chunk % chunks_in_flight + (is_from_cut_ ? chunks_in_flight : 0),
                                .element = from.stage().after.element,
                                .order = (is_from_cut_ ? to : from).stage().order}),
      pieces_(builder.rank().parts()),
      network_packs_(make_copies("pack", TrafficDirection::outgoing)),
      local_packs_(make_copies("pack for peers", TrafficDirection::local)),
      unpacks_(make_copies("unpack", TrafficDirection::incoming)) {
  for (const Overlap& overlap : find_overlaps(pairs)) {
    if (!builder_.is_mine(overlap.from)) {
      exchange_round_.receive(incoming_packed_block(overlap), overlap.from, overlap.number);
      continue;
    }
    if (overlap.from != overlap.to)
      builder_.schedule().exchanged_bytes +=
          exchange_round_.lay_out(overlap.box, is_narrow(overlap)).bytes_of(overlap.box);
    if (builder_.is_mine(overlap.to)) {
      move_within_rank(overlap);
    } else {
      exchange_round_.send(outgoing_packed_block(overlap, network_packs_), overlap.to, overlap.number);
    }
  }
}

void ChunkExchange::depart() {
  for (Step& pack : network_packs_) builder_.add(std::move(pack));
  exchange_round_.add_sends();
  for (Step& pack : local_packs_) builder_.add(std::move(pack));
  exchange_round_.add_transfers();
}

void ChunkExchange::arrive() {
  exchange_round_.add_arrivals();
  for (Step& unpack : unpacks_) builder_.add(std::move(unpack));
}

std::vector<ChunkExchange::Overlap> ChunkExchange::find_overlaps(const std::vector<PartPair>& pairs) {
  std::vector<Overlap> overlaps;
  for (const auto [from, to] : pairs) {
    for (const Block& held : from_.stage().fragments(from_.stage().after, from, chunk_)) {
      for (const Block& wanted : to_.stage().fragments(to_.stage().before, to, chunk_)) {
        if (const Block both = intersect(held, wanted); !both.empty())
          overlaps.push_back({from, to, both, next_number(from, to)});
      }
    }
  }
  return overlaps;
}

int ChunkExchange::next_number(int from, int to) {
  if (!builder_.is_mine(to)) return builder_.next_number(Step::Kind::send, builder_.machine().rank_of(to));
  if (!builder_.is_mine(from))
    return builder_.next_number(Step::Kind::receive, builder_.machine().rank_of(from));
  return 0;
}

void ChunkExchange::move_within_rank(const Overlap& overlap) {
  const int from = builder_.local(overlap.from);
  const int to = builder_.local(overlap.to);
  const std::vector<std::vector<Peer>>& links = builder_.rank().links;
  const int cut = is_from_cut_ ? from : to;
  if (links[cut][is_from_cut_ ? to : from] == Peer::store) {
    Region piece = in_whole(overlap);
    if (from != to && builder_.schedule().buffer_of(piece).is_callers())  // no peer may touch those
      piece = is_from_cut_ ? incoming_packed_block(overlap) : outgoing_packed_block(overlap, local_packs_);
    pieces_[cut].push_back(piece);
    return;
  }
  const Region outgoing = outgoing_packed_block(overlap, local_packs_);
  exchange_round_.carry(outgoing, incoming_packed_block(overlap));
}

Region ChunkExchange::in_whole(const Overlap& overlap) const {
  const Regions& grid =
      is_from_cut_ ? to_.entry(builder_.local(overlap.to)) : from_.exit(builder_.local(overlap.from));
  return regions_in(grid, overlap.box).front();
}

Region ChunkExchange::outgoing_packed_block(const Overlap& overlap, std::vector<Step>& packs) {
  const int part = builder_.local(overlap.from);
  if (!is_from_cut_ && can_be_packed_block(overlap)) return in_whole(overlap);
  const Region packed_block = exchange_round_.new_packed_block(overlap.box, part, Use::send_buffer,
                                                               Buffer::Kind::device, is_narrow(overlap));
  if (is_from_cut_) {
    pieces_[part].push_back(packed_block);
  } else {
    add_box(packs[part], in_whole(overlap), packed_block);
  }
  return packed_block;
}

Region ChunkExchange::incoming_packed_block(const Overlap& overlap) {
  const int part = builder_.local(overlap.to);
  if (is_from_cut_ && can_be_packed_block(overlap)) return in_whole(overlap);
  const Region packed_block = exchange_round_.new_packed_block(overlap.box, part, Use::receive_buffer,
                                                               Buffer::Kind::device, is_narrow(overlap));
  if (is_from_cut_) {
    add_box(unpacks_[part], packed_block, in_whole(overlap));
  } else {
    pieces_[part].push_back(packed_block);
  }
  return packed_block;
}

bool ChunkExchange::can_be_packed_block(const Overlap& overlap) const {
  const Region region = in_whole(overlap);
  const Schedule& schedule = builder_.schedule();
  return !schedule.buffer_of(region).is_callers() &&
         schedule.is_contiguous(region, exchange_round_.order()) &&
         schedule.array_of(region).is_narrow == is_narrow(overlap);
}

bool ChunkExchange::is_narrow(const Overlap& overlap) const {
  return builder_.schedule().has_narrow_wire &&
         builder_.is_mine(overlap.from) != builder_.is_mine(overlap.to);
}

std::vector<Step> ChunkExchange::make_copies(const char* name, TrafficDirection traffic) const {
  std::vector<Step> copies(builder_.rank().parts());
  for (int part = 0; part < std::ssize(copies); ++part)
    copies[part] = exchange_round_.make_copy(name, part, traffic);
  return copies;
}

}  // namespace hyfft::planner
