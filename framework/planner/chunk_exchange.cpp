#include "framework/planner/chunk_exchange.hpp"

#include <algorithm>
#include <utility>

namespace hyfft::planner {

ExchangePattern find_pattern(const Builder& builder, const Stage& from, const Stage& to) {
  const auto overlap = [](const Block& a, const Block& b) { return !intersect(a, b).empty(); };
  const int parts = builder.machine().parts();
  std::vector<PartPair> pairs;
  for (int sender = 0; sender < parts; ++sender) {
    const int first = builder.is_mine(sender) ? 0 : builder.first_part();
    const int last = builder.is_mine(sender) ? parts : first + builder.rank().parts();
    for (int receiver = first; receiver < last; ++receiver) {
      if (overlap(from.after.boxes[sender], to.before.boxes[receiver])) pairs.push_back({sender, receiver});
    }
  }
  // Each part sends to the next higher part first, so that they do not all send to part 0 at once.
  std::ranges::stable_sort(pairs, {},
                           [&](const PartPair& pair) { return (pair.to - pair.from + parts) % parts; });
  std::vector<int> messages =
      count_messages_per_peer(builder.machine(), pairs, from.after.boxes, to.before.boxes, overlap);
  return {std::move(pairs), std::move(messages)};
}

// The exchanges before and after a cut stage run at the same time, so each has its own ring of buffer slots.
// Packed blocks have the axis order of the stage that is not cut, which then often needs no copy.
ChunkExchange::ChunkExchange(Builder& builder, const Tiles& from, const Tiles& to,
                             const ExchangePattern& pattern, int chunk)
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
  std::vector<Overlap> remote;
  for (const Overlap& overlap : find_overlaps(pattern.pairs)) {
    if (builder_.is_mine(overlap.parts.from) && builder_.is_mine(overlap.parts.to)) {
      move_within_rank(overlap);
    } else {
      remote.push_back(overlap);
    }
  }
  move_between_ranks(remote, pattern);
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

std::vector<ChunkExchange::Overlap> ChunkExchange::find_overlaps(const std::vector<PartPair>& pairs) const {
  std::vector<Overlap> overlaps;
  for (const PartPair& parts : pairs) {
    for (const Block& held : from_.stage().fragments(from_.stage().after, parts.from, chunk_)) {
      for (const Block& wanted : to_.stage().fragments(to_.stage().before, parts.to, chunk_)) {
        if (const Block both = intersect(held, wanted); !both.empty()) overlaps.push_back({parts, both});
      }
    }
  }
  return overlaps;
}

void ChunkExchange::move_within_rank(const Overlap& overlap) {
  const int from = builder_.local(overlap.parts.from);
  const int to = builder_.local(overlap.parts.to);
  if (from != to)
    builder_.schedule().exchanged_bytes += bytes_in(overlap.box, from_.stage().after.element, false);
  const std::vector<std::vector<Peer>>& links = builder_.rank().links;
  const int cut = is_from_cut_ ? from : to;
  if (links[cut][is_from_cut_ ? to : from] == Peer::store) {
    Region piece = in_whole(overlap);
    if (from != to && builder_.schedule().buffer_of(piece).is_callers())  // no peer may touch those
      piece = is_from_cut_ ? incoming_packed_block(overlap) : outgoing_packed_block(overlap);
    pieces_[cut].push_back(piece);
    return;
  }
  const Region outgoing = outgoing_packed_block(overlap);
  exchange_round_.carry(outgoing, incoming_packed_block(overlap));
}

// Grouped by the parts of the stage that is not cut, a message can often travel from that stage's array, or
// to it. The steps of the cut stage reach their pieces wherever those lie.
void ChunkExchange::move_between_ranks(const std::vector<Overlap>& overlaps, const ExchangePattern& pattern) {
  const auto whole_end = is_from_cut_ ? &PartPair::to : &PartPair::from;
  std::vector<RemoteBlock> blocks;
  for (const Overlap& overlap : overlaps) {
    blocks.push_back({overlap.parts, overlap.box, exchange_round_.bytes_on_wire(overlap.box)});
    if (builder_.is_mine(overlap.parts.*whole_end))
      blocks.back().in_place = find_in_place(overlap, builder_.schedule().has_narrow_wire);
  }
  const Regions places = exchange_round_.send_and_receive(blocks, pattern.messages_per_peer, whole_end);
  for (std::size_t i = 0; i < overlaps.size(); ++i) {
    if (builder_.is_mine(overlaps[i].parts.from)) {
      builder_.schedule().exchanged_bytes += blocks[i].bytes;
      fill(places[i], overlaps[i], network_packs_);
    } else {
      drain(places[i], overlaps[i]);
    }
  }
}

Region ChunkExchange::in_whole(const Overlap& overlap) const {
  const Regions& grid = is_from_cut_ ? to_.entry(builder_.local(overlap.parts.to))
                                     : from_.exit(builder_.local(overlap.parts.from));
  return regions_in(grid, overlap.box).front();
}

std::optional<Region> ChunkExchange::find_in_place(const Overlap& overlap, bool is_narrow) const {
  const Region region = in_whole(overlap);
  const Schedule& schedule = builder_.schedule();
  const bool is_packed = !schedule.buffer_of(region).is_callers() &&
                         schedule.is_contiguous(region, exchange_round_.order()) &&
                         schedule.array_of(region).is_narrow == is_narrow;
  return is_packed ? std::optional(region) : std::nullopt;
}

Region ChunkExchange::outgoing_packed_block(const Overlap& overlap) {
  if (const std::optional in_place = is_from_cut_ ? std::nullopt : find_in_place(overlap, false))
    return *in_place;
  const Region packed_block =
      exchange_round_.new_packed_block(overlap.box, builder_.local(overlap.parts.from), Use::send_buffer);
  fill(packed_block, overlap, local_packs_);
  return packed_block;
}

Region ChunkExchange::incoming_packed_block(const Overlap& overlap) {
  if (const std::optional in_place = is_from_cut_ ? find_in_place(overlap, false) : std::nullopt)
    return *in_place;
  const Region packed_block =
      exchange_round_.new_packed_block(overlap.box, builder_.local(overlap.parts.to), Use::receive_buffer);
  drain(packed_block, overlap);
  return packed_block;
}

void ChunkExchange::fill(const Region& packed_block, const Overlap& overlap, std::vector<Step>& packs) {
  const int part = builder_.local(overlap.parts.from);
  if (is_from_cut_) {
    pieces_[part].push_back(packed_block);
  } else if (const Region whole = in_whole(overlap); whole.array != packed_block.array) {
    add_box(packs[part], whole, packed_block);
  }
}

void ChunkExchange::drain(const Region& packed_block, const Overlap& overlap) {
  const int part = builder_.local(overlap.parts.to);
  if (!is_from_cut_) {
    pieces_[part].push_back(packed_block);
  } else if (const Region whole = in_whole(overlap); whole.array != packed_block.array) {
    add_box(unpacks_[part], packed_block, whole);
  }
}

std::vector<Step> ChunkExchange::make_copies(const char* name, TrafficDirection traffic) const {
  std::vector<Step> copies(builder_.rank().parts());
  for (int part = 0; part < std::ssize(copies); ++part)
    copies[part] = exchange_round_.make_copy(name, part, traffic);
  return copies;
}

}  // namespace hyfft::planner
