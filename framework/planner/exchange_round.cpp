#include "framework/planner/exchange_round.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "framework/planner/transfers.hpp"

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

ExchangeRound::ExchangeRound(Builder& builder, const Label& label)
    : builder_(builder),
      label_(label),
      round_(builder.schedule().rounds++),
      is_narrow_(builder.schedule().has_narrow_wire) {}

Index ExchangeRound::bytes_on_wire(const Block& box) const { return lay_out(box, is_narrow_).bytes_of(box); }

Region ExchangeRound::new_packed_block(const Block& box, int part, Use use, Buffer::Kind kind) {
  return place(lay_out(box, false), builder_.buffer_for(part, kind, use, label_.slot), false);
}

Step ExchangeRound::make_copy(const char* name, int part, TrafficDirection traffic) const {
  return {.name = name,
          .stage = label_.stage,
          .chunk = label_.chunk,
          .part = part,
          .stream = builder_.stream_for(traffic, label_.chunk)};
}

Regions ExchangeRound::send_and_receive(std::span<const RemoteBlock> blocks,
                                        std::span<const int> most_per_peer, int PartPair::* grouped_by) {
  Regions places(blocks.size());
  for (const PeerMessages& messages :
       cut_into_messages(builder_.machine(), builder_.rank(), blocks, most_per_peer, grouped_by)) {
    std::vector<MessageEnd> ends;
    for (const MessageBlocks& message : messages) ends.push_back(find_end(blocks, message));
    // The all-to-all describes them with one datatype, so all lie in the same kind of memory.
    const bool is_staged =
        std::ranges::any_of(ends, [&](const MessageEnd& end) { return needs_staging(end); });
    for (std::size_t message = 0; message < messages.size(); ++message) {
      const Regions found = move(ends[message], is_staged);
      for (std::size_t i = 0; i < found.size(); ++i) places[messages[message][i]] = found[i];
    }
  }
  return places;
}

void ExchangeRound::carry(const Region& outgoing, const Region& incoming) {
  const int from = builder_.schedule().buffer_of(outgoing).part;
  const int to = builder_.schedule().buffer_of(incoming).part;
  const auto transfer = [&](std::vector<Step>& steps, Step copy, const Region& load, const Region& store) {
    add_box(copy, load, store);
    add_transfer(steps, std::move(copy));
  };
  if (builder_.rank().links[from][to] != Peer::off) {
    transfer(transfers_, make_copy("copy to peer", from, TrafficDirection::local), outgoing, incoming);
    return;
  }
  const Region pinned = new_packed_block(outgoing.box, from, Use::send_buffer, Buffer::Kind::pinned);
  transfer(transfers_, make_copy("to staging", from, TrafficDirection::local), outgoing, pinned);
  transfer(arrivals_, make_copy("from staging", to, TrafficDirection::incoming), pinned, incoming);
}

ExchangeRound::MessageEnd ExchangeRound::find_end(std::span<const RemoteBlock> blocks,
                                                  const MessageBlocks& message) const {
  MessageEnd end{builder_.is_mine(blocks[message.front()].parts.from) ? Step::Kind::send
                                                                      : Step::Kind::receive};
  for (const int index : message) {
    end.blocks.push_back(&blocks[index]);
    end.parts.push_back(builder_.local(end.sends() ? blocks[index].parts.from : blocks[index].parts.to));
  }
  return end;
}

// Blocks that cannot go from one GPU to another pass through pinned memory anyway, so MPI takes them there.
bool ExchangeRound::needs_staging(const MessageEnd& end) const {
  const Rank& rank = builder_.rank();
  if (rank.route != MpiRoute::direct) return rank.route == MpiRoute::staged;
  const auto [lowest, highest] = std::ranges::minmax(end.parts);
  for (int from = lowest; from <= highest; ++from) {
    for (int to = lowest; to <= highest; ++to) {
      if (rank.links[from][to] == Peer::off) return true;
    }
  }
  return false;
}

// Of the parts that have blocks in a message, it goes to the one that holds the least in this round. That
// spreads the memory, and on the direct route the load on the links. There a tie goes to the link that has
// carried the least so far, so the links take turns if a round's messages do not go round evenly.
int ExchangeRound::choose_holder(const MessageEnd& end) {
  const Machine& machine = builder_.machine();
  if (builder_.rank().route == MpiRoute::gateway) {
    const int endpoint = machine.endpoint_of(builder_.first_part() + end.parts.front());
    return builder_.local(machine.first_part_of_endpoint(endpoint));
  }
  const int holder = *std::ranges::min_element(end.parts, {}, [&](int part) {
    return std::pair(held_bytes_[{end.kind, part}], builder_.link_bytes(end.kind, part));
  });
  Index bytes = 0;
  for (const RemoteBlock* block : end.blocks) bytes += block->bytes;
  held_bytes_[{end.kind, holder}] += bytes;
  if (builder_.rank().route == MpiRoute::direct) builder_.link_bytes(end.kind, holder) += bytes;
  return holder;
}

bool ExchangeRound::lies_in_place(const MessageEnd& end, int holder) const {
  const Region* last = nullptr;
  for (const RemoteBlock* block : end.blocks) {
    if (!block->in_place) return false;
    const Region& region = *block->in_place;
    const bool fits = last == nullptr ? builder_.schedule().buffer_of(region).part == holder
                                      : is_followed_by(builder_.schedule(), *last, region);
    if (!fits) return false;
    last = &region;
  }
  return true;
}

Regions ExchangeRound::move(const MessageEnd& end, bool is_staged) {
  const int holder = choose_holder(end);
  const bool is_in_place = !is_staged && lies_in_place(end, holder);
  const Buffer::Kind kind = is_staged ? Buffer::Kind::pinned : Buffer::Kind::device;
  Regions message;
  for (const RemoteBlock* block : end.blocks) {
    if (is_in_place && block->in_place) {
      message.push_back(*block->in_place);
    } else {
      const int buffer = builder_.buffer_for(holder, kind, end.use(), label_.slot);
      message.push_back(place(lay_out(block->box, is_narrow_), buffer, !message.empty()));
    }
  }
  Regions places = is_in_place ? message : link_to_parts(end, message);
  (end.sends() ? sends_ : receives_).push_back(make_message(end, holder, message));
  return places;
}

// Adds transfers for the blocks of those parts whose kernels cannot reach the message.
Regions ExchangeRound::link_to_parts(const MessageEnd& end, const Regions& message) {
  const Buffer holder = builder_.schedule().buffer_of(message.front());
  Regions places = message;
  std::map<int, Step> copies;  // by part
  for (std::size_t i = 0; i < message.size(); ++i) {
    const RemoteBlock& block = *end.blocks[i];
    const int part = end.parts[i];
    if (holder.kind == Buffer::Kind::device && builder_.rank().links[part][holder.part] == Peer::store)
      continue;
    const auto [entry, is_first] = copies.try_emplace(part);
    Step& copy = entry->second;
    if (is_first) {
      copy = end.sends() ? make_copy("to staging", part, TrafficDirection::outgoing)
                         : make_copy("from staging", part, TrafficDirection::incoming);
    }
    places[i] =
        block.in_place
            ? *block.in_place
            : place(lay_out(block.box, is_narrow_),
                    builder_.buffer_for(part, Buffer::Kind::device, end.use(), label_.slot), !is_first);
    add_box(copy, end.sends() ? places[i] : message[i], end.sends() ? message[i] : places[i]);
  }
  for (auto& [part, copy] : copies) add_transfer(end.sends() ? sends_ : arrivals_, std::move(copy));
  return places;
}

Array ExchangeRound::lay_out(const Block& box, bool is_narrow) const {
  Array packed_block{.element = label_.element, .box = box, .is_narrow = is_narrow};
  packed_block.strides =
      packed_block.has_paired_neighbours()
          ? strides_of_pairs(box, label_.order, independent_axes(builder_.schedule().transforms.kinds))
          : dense_strides(box, label_.order);
  return packed_block;
}

Region ExchangeRound::place(Array packed_block, int buffer, bool follows) {
  Index& used = used_[buffer];
  packed_block.buffer = buffer;
  packed_block.offset = follows ? used : round_up(used, array_alignment);
  used = packed_block.offset + packed_block.bytes_of(packed_block.box);
  return builder_.add_array(packed_block);
}

void ExchangeRound::add_transfer(std::vector<Step>& steps, Step copy) const {
  std::ranges::move(cut_into_transfers(builder_.schedule(), std::move(copy)), std::back_inserter(steps));
}

Step ExchangeRound::make_message(const MessageEnd& end, int holder, const Regions& message) {
  const PartPair& parts = end.blocks.front()->parts;
  const int peer_part = end.sends() ? parts.to : parts.from;
  const int peer = builder_.machine().rank_of(peer_part);
  Step step{.kind = end.kind,
            .name = end.sends() ? "send" : "receive",
            .stage = label_.stage,
            .chunk = label_.chunk,
            .part = holder,
            .peer = peer,
            .peer_part = peer_part,
            .number = builder_.next_number(end.kind, peer),
            .round = round_};
  (end.sends() ? step.loads : step.stores) = message;
  return step;
}

void ExchangeRound::add(std::vector<Step>& steps) {
  for (Step& step : std::exchange(steps, {})) builder_.add(std::move(step));
}

}  // namespace hyfft::planner
