// One exchange round: the packed blocks that travel between parts together, in messages or by the copy
// engines. A packed block is one overlap of two boxes, contiguous in memory.
#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "framework/planner/builder.hpp"
#include "framework/planner/messages.hpp"

namespace hyfft::planner {

/// A message is some packed blocks that follow each other in one buffer. Each end chooses that buffer for
/// itself: pinned memory on the staged route, the memory of the endpoint's first part on the gateway route,
/// and on the direct route that of a part whose link to the network has the least to carry. A part's kernels
/// store into the message, or load from it, if they can reach it. Otherwise the part has packed blocks of its
/// own, which transfers move to the message or from it.
///
/// The steps are held back until an `add_` function is called, so that other work can be placed between them.
/// Rounds are numbered as they are constructed, so all ranks must construct the same ones in the same order.
class ExchangeRound {
 public:
  struct Label {
    int stage = 0;
    int chunk = 0;
    int slot = 0;  ///< rounds with the same slot use the same memory
    Element element = Element::complex32;
    Order order = c_order;  ///< the axis order of the packed blocks, except those of narrow reals
  };

  ExchangeRound(Builder& builder, const Label& label);

  [[nodiscard]] const Order& order() const { return label_.order; }
  /// The size of a packed block that goes to another rank.
  [[nodiscard]] Index bytes_on_wire(const Block& box) const;
  /// Places a packed block that stays within this rank.
  Region new_packed_block(const Block& box, int part, Use use, Buffer::Kind kind = Buffer::Kind::device);
  /// Makes a copy step that has no boxes yet; `add_box` gives it some.
  [[nodiscard]] Step make_copy(const char* name, int part, TrafficDirection traffic) const;

  /// Takes all of the round's blocks that leave this rank or come to it, as `cut_into_messages` does.
  /// Returns, for each, where its part's kernels must store it or can load it. That may be its `in_place`.
  Regions send_and_receive(std::span<const RemoteBlock> blocks, std::span<const int> most_per_peer,
                           int PartPair::* grouped_by);
  /// Moves a packed block between two parts of this rank: directly, or else through pinned memory.
  void carry(const Region& outgoing, const Region& incoming);

  /// Adds the receives together with the sends, so that a round never waits for a step that comes after it.
  void add_sends() {
    add(sends_);
    add(receives_);
  }
  void add_transfers() { add(transfers_); }
  void add_arrivals() { add(arrivals_); }

 private:
  /// This rank's end of one message.
  struct MessageEnd {
    Step::Kind kind;
    std::vector<const RemoteBlock*> blocks{};
    std::vector<int> parts{};  ///< by block: the local number of its part on this rank

    [[nodiscard]] bool sends() const { return kind == Step::Kind::send; }
    [[nodiscard]] Use use() const { return sends() ? Use::send_buffer : Use::receive_buffer; }
  };

  [[nodiscard]] MessageEnd find_end(std::span<const RemoteBlock> blocks, const MessageBlocks& message) const;
  [[nodiscard]] bool needs_staging(const MessageEnd& end) const;
  int choose_holder(const MessageEnd& end);
  [[nodiscard]] bool lies_in_place(const MessageEnd& end, int holder) const;
  /// Writes the steps of one message, and returns where the kernels find each of its blocks.
  Regions move(const MessageEnd& end, bool is_staged);
  Regions link_to_parts(const MessageEnd& end, const Regions& message);

  [[nodiscard]] Array lay_out(const Block& box, bool is_narrow) const;
  /// Unless it `follows` the buffer's last packed block with no gap, it is aligned.
  Region place(Array packed_block, int buffer, bool follows);
  void add_transfer(std::vector<Step>& steps, Step copy) const;
  [[nodiscard]] Step make_message(const MessageEnd& end, int holder, const Regions& message);
  void add(std::vector<Step>& steps);

  Builder& builder_;
  Label label_;
  int round_;
  bool is_narrow_;             // between ranks
  std::map<int, Index> used_;  // bytes of each buffer
  // The bytes of the sends, or of the receives, that each part holds.
  std::map<std::pair<Step::Kind, int>, Index> held_bytes_;
  std::vector<Step> sends_, receives_, transfers_, arrivals_;
};

inline void add_box(Step& copy, const Region& from, const Region& to) {
  copy.loads.push_back(from);
  copy.stores.push_back(to);
}

}  // namespace hyfft::planner
