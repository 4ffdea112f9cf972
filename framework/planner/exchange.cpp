#include "framework/planner/exchange.hpp"

#include <algorithm>
#include <utility>

namespace hyfft::planner {
namespace {

constexpr Index parcel_alignment = 256;

void add_box(Step& copy, const Region& from, const Region& to) {
  copy.loads.push_back(from);
  copy.stores.push_back(to);
}

}  // namespace

Exchange::Exchange(Builder& builder, const Tiles& from, const Tiles& to, int chunk)
    : builder_(builder),
      from_(from),
      to_(to),
      chunk_(chunk),
      is_from_cut_(from.stage().is_cut),
      order_((is_from_cut_ ? to : from).stage().order),
      pieces_(builder.rank().parts()),
      network_packs_(make_copies("pack", Traffic::outgoing)),
      local_packs_(make_copies("pack for peers", Traffic::local)),
      unpacks_(make_copies("unpack", Traffic::incoming)) {
  for (const Overlap& overlap : find_overlaps()) {
    if (!is_mine(overlap.from)) {
      receive(overlap);
      continue;
    }
    if (overlap.from != overlap.to)
      builder_.schedule().exchanged_bytes += overlap.box.volume() * size_of(from.stage().after.element);
    is_mine(overlap.to) ? move_within_rank(overlap) : send(overlap);
  }
}

void Exchange::depart() {
  for (std::vector<Step>* steps : {&network_packs_, &sends_, &local_packs_, &local_transfers_}) {
    for (Step& step : *steps) builder_.add(std::move(step));
  }
}

void Exchange::arrive() {
  for (std::vector<Step>* steps : {&arrivals_, &unpacks_}) {
    for (Step& step : *steps) builder_.add(std::move(step));
  }
}

bool Exchange::is_mine(int part) const { return local(part) >= 0 && local(part) < builder_.rank().parts(); }

std::vector<Exchange::Overlap> Exchange::find_overlaps() {
  const Machine& machine = builder_.machine();
  std::vector<Overlap> overlaps;
  for (int from = 0; from < machine.parts(); ++from) {
    const Block tile = from_.stage().tile(from_.stage().after, from, chunk_);
    const int first = is_mine(from) ? 0 : builder_.first_part();
    const int last = is_mine(from) ? machine.parts() : first + builder_.rank().parts();
    for (int to = first; to < last; ++to) {
      Overlap overlap{from, to, intersect(tile, to_.stage().tile(to_.stage().before, to, chunk_))};
      if (overlap.box.empty()) continue;
      if (!is_mine(to)) overlap.number = builder_.next_number(Step::Kind::send, machine.rank_of(to));
      if (!is_mine(from)) overlap.number = builder_.next_number(Step::Kind::receive, machine.rank_of(from));
      overlaps.push_back(overlap);
    }
  }
  // Each part starts with its right-hand neighbour, so that not all turn to part 0 at once.
  std::ranges::stable_sort(overlaps, {}, [&](const Overlap& overlap) {
    return (overlap.to - overlap.from + machine.parts()) % machine.parts();
  });
  return overlaps;
}

void Exchange::send(const Overlap& overlap) {
  const Region parcel = outgoing_parcel(overlap, network_packs_);
  const Region sent = relay(parcel, Use::outgoing_relay);
  if (sent.array != parcel.array) {
    sends_.push_back(make_transfer("to relay", local(overlap.from), Traffic::outgoing, parcel, sent));
  }
  sends_.push_back(make_message(Step::Kind::send, overlap, sent));
}

void Exchange::receive(const Overlap& overlap) {
  const Region parcel = incoming_parcel(overlap);
  const Region received = relay(parcel, Use::incoming_relay);
  arrivals_.push_back(make_message(Step::Kind::receive, overlap, received));
  if (received.array != parcel.array) {
    arrivals_.push_back(make_transfer("from relay", local(overlap.to), Traffic::incoming, received, parcel));
  }
}

void Exchange::move_within_rank(const Overlap& overlap) {
  const int from = local(overlap.from);
  const int to = local(overlap.to);
  const std::vector<std::vector<Peer>>& links = builder_.rank().links;
  const int cut = is_from_cut_ ? from : to;
  if (links[cut][is_from_cut_ ? to : from] == Peer::store) {
    Region piece = in_whole(overlap);
    if (from != to && builder_.schedule().buffer_of(piece).is_callers())  // which no peer may touch
      piece = is_from_cut_ ? incoming_parcel(overlap) : outgoing_parcel(overlap, local_packs_);
    pieces_[cut].push_back(piece);
    return;
  }
  const Region outgoing = outgoing_parcel(overlap, local_packs_);
  const Region incoming = incoming_parcel(overlap);
  if (links[from][to] != Peer::off) {
    local_transfers_.push_back(make_transfer("copy to peer", from, Traffic::local, outgoing, incoming));
    return;
  }
  const Region pinned = new_parcel(overlap.box, from, Buffer::Kind::pinned, Use::outgoing_relay);
  local_transfers_.push_back(make_transfer("to relay", from, Traffic::local, outgoing, pinned));
  arrivals_.push_back(make_transfer("from relay", to, Traffic::incoming, pinned, incoming));
}

Region Exchange::in_whole(const Overlap& overlap) const {
  return {is_from_cut_ ? to_.entry(local(overlap.to)) : from_.exit(local(overlap.from)), overlap.box};
}

Region Exchange::outgoing_parcel(const Overlap& overlap, std::vector<Step>& packs) {
  const int part = local(overlap.from);
  if (!is_from_cut_ && can_be_parcel(in_whole(overlap))) return in_whole(overlap);
  const Region parcel = new_parcel(overlap.box, part, Buffer::Kind::device, Use::outbox);
  is_from_cut_ ? pieces_[part].push_back(parcel) : add_box(packs[part], in_whole(overlap), parcel);
  return parcel;
}

Region Exchange::incoming_parcel(const Overlap& overlap) {
  const int part = local(overlap.to);
  if (is_from_cut_ && can_be_parcel(in_whole(overlap))) return in_whole(overlap);
  const Region parcel = new_parcel(overlap.box, part, Buffer::Kind::device, Use::inbox);
  is_from_cut_ ? add_box(unpacks_[part], parcel, in_whole(overlap)) : pieces_[part].push_back(parcel);
  return parcel;
}

bool Exchange::can_be_parcel(const Region& region) const {
  const Schedule& schedule = builder_.schedule();
  return !schedule.buffer_of(region).is_callers() && schedule.is_contiguous(region, order_);
}

Region Exchange::new_parcel(const Block& box, int part, Buffer::Kind kind, Use use) {
  // The exchanges on the two sides of a stage run at the same time, so each has its own ring of slots.
  const int slot = chunk_ % chunks_in_flight + chunks_in_flight * (is_from_cut_ ? 1 : 0);
  const int buffer = builder_.buffer_for(part, kind, use, slot);
  const Element element = from_.stage().after.element;
  const Index offset = used_[buffer];
  used_[buffer] += divide_up(box.volume() * size_of(element), parcel_alignment) * parcel_alignment;
  return builder_.add_array({buffer, offset, element, box, dense_strides(box, order_)});
}

Region Exchange::relay(const Region& parcel, Use use) {
  const int part = builder_.schedule().buffer_of(parcel).part;
  const MpiRoute route = builder_.rank().route;
  if (route == MpiRoute::staged) return new_parcel(parcel.box, part, Buffer::Kind::pinned, use);
  if (route == MpiRoute::gateway && part != 0) return new_parcel(parcel.box, 0, Buffer::Kind::device, use);
  return parcel;
}

Step Exchange::make_step(Step::Kind kind, const char* name, int part, Traffic traffic) const {
  return {.kind = kind,
          .name = name,
          .stage = from_.number(),
          .chunk = chunk_,
          .part = part,
          .stream = builder_.stream_for(traffic, chunk_)};
}

Step Exchange::make_transfer(const char* name, int part, Traffic traffic, const Region& from,
                             const Region& to) const {
  Step step = make_step(Step::Kind::transfer, name, part, traffic);
  add_box(step, from, to);
  return step;
}

Step Exchange::make_message(Step::Kind kind, const Overlap& overlap, const Region& parcel) const {
  const bool sends = kind == Step::Kind::send;
  Step step{.kind = kind,
            .name = sends ? "send" : "receive",
            .stage = from_.number(),
            .chunk = chunk_,
            .part = builder_.schedule().buffer_of(parcel).part,
            .peer = builder_.machine().rank_of(sends ? overlap.to : overlap.from),
            .number = overlap.number};
  (sends ? step.loads : step.stores).push_back(parcel);
  return step;
}

std::vector<Step> Exchange::make_copies(const char* name, Traffic traffic) const {
  std::vector<Step> copies(builder_.rank().parts());
  for (int part = 0; part < std::ssize(copies); ++part)
    copies[part] = make_step(Step::Kind::compute, name, part, traffic);
  return copies;
}

}  // namespace hyfft::planner
