#include "framework/planner/exchange_round.hpp"

#include <ranges>
#include <utility>

namespace hyfft::planner {
namespace {

// The strides of a packed block of narrow reals. Two neighbours share an exponent, so they must belong to the
// same field, and have the same index along each axis of kind `none`. Those independent dimensions therefore
// become the slowest, and each of their indices starts a new pair.
Coordinates strides_of_pairs(const Block& box, const Order& order, Axes independent) {
  Coordinates strides{};
  Index stride = 1;
  for (const bool is_independent : {false, true}) {
    for (const int axis : order | std::views::reverse) {
      if (independent[axis] != is_independent) continue;
      strides[axis] = stride;
      stride *= box.extent(axis);
    }
    stride += stride % 2;
  }
  return strides;
}

}  // namespace

Array ExchangeRound::lay_out(const Block& box, bool is_narrow) const {
  Array packed_block{.element = label_.element, .box = box, .is_narrow = is_narrow};
  packed_block.strides =
      packed_block.has_paired_neighbours()
          ? strides_of_pairs(box, label_.order, independent_axes(builder_.schedule().transforms.kinds))
          : dense_strides(box, label_.order);
  return packed_block;
}

Region ExchangeRound::new_packed_block(const Block& box, int part, Use use, Buffer::Kind kind,
                                       bool is_narrow) {
  Array packed_block = lay_out(box, is_narrow);
  packed_block.buffer = builder_.buffer_for(part, kind, use, label_.slot);
  packed_block.offset = used_[packed_block.buffer];
  used_[packed_block.buffer] += divide_up(packed_block.bytes_of(box), array_alignment) * array_alignment;
  return builder_.add_array(packed_block);
}

Step ExchangeRound::make_copy(const char* name, int part, TrafficDirection traffic) const {
  return {.name = name,
          .stage = label_.stage,
          .chunk = label_.chunk,
          .part = part,
          .stream = builder_.stream_for(traffic, label_.chunk)};
}

void ExchangeRound::send(const Region& packed_block, int to, int number) {
  const Region sent = staging_buffer(packed_block, Use::outgoing_staging);
  if (sent.array != packed_block.array)
    sends_.push_back(
        make_transfer("to staging", part_of(packed_block), TrafficDirection::outgoing, packed_block, sent));
  sends_.push_back(make_message(Step::Kind::send, sent, to, number));
}

void ExchangeRound::receive(const Region& packed_block, int from, int number) {
  const Region received = staging_buffer(packed_block, Use::incoming_staging);
  receives_.push_back(make_message(Step::Kind::receive, received, from, number));
  if (received.array != packed_block.array)
    arrivals_.push_back(make_transfer("from staging", part_of(packed_block), TrafficDirection::incoming,
                                      received, packed_block));
}

void ExchangeRound::carry(const Region& outgoing, const Region& incoming) {
  const int from = part_of(outgoing);
  const int to = part_of(incoming);
  if (builder_.rank().links[from][to] != Peer::off) {
    transfers_.push_back(make_transfer("copy to peer", from, TrafficDirection::local, outgoing, incoming));
    return;
  }
  const Region pinned = new_packed_block(outgoing.box, from, Use::outgoing_staging, Buffer::Kind::pinned);
  transfers_.push_back(make_transfer("to staging", from, TrafficDirection::local, outgoing, pinned));
  arrivals_.push_back(make_transfer("from staging", to, TrafficDirection::incoming, pinned, incoming));
}

void ExchangeRound::add(std::vector<Step>& steps) {
  for (Step& step : std::exchange(steps, {})) builder_.add(std::move(step));
}

Region ExchangeRound::staging_buffer(const Region& packed_block, Use use) {
  const MpiRoute route = builder_.rank().route;
  const bool is_narrow = builder_.schedule().array_of(packed_block).is_narrow;
  if (route == MpiRoute::staged)
    return new_packed_block(packed_block.box, part_of(packed_block), use, Buffer::Kind::pinned, is_narrow);
  const int gateway = builder_.rank().gateway_of(part_of(packed_block));
  if (route == MpiRoute::gateway && part_of(packed_block) != gateway)
    return new_packed_block(packed_block.box, gateway, use, Buffer::Kind::device, is_narrow);
  return packed_block;
}

Step ExchangeRound::make_transfer(const char* name, int part, TrafficDirection traffic, const Region& from,
                                  const Region& to) const {
  Step step = make_copy(name, part, traffic);
  step.kind = Step::Kind::transfer;
  add_box(step, from, to);
  return step;
}

Step ExchangeRound::make_message(Step::Kind kind, const Region& packed_block, int other_part,
                                 int number) const {
  const bool sends = kind == Step::Kind::send;
  Step step{.kind = kind,
            .name = sends ? "send" : "receive",
            .stage = label_.stage,
            .chunk = label_.chunk,
            .part = part_of(packed_block),
            .peer = builder_.machine().rank_of(other_part),
            .peer_part = other_part,
            .number = number,
            .round = round_};
  (sends ? step.loads : step.stores).push_back(packed_block);
  return step;
}

}  // namespace hyfft::planner
