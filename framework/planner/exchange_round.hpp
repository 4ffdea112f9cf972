// One exchange round: the packed blocks that travel between parts together, by MPI or by the copy engines. A
// packed block is one overlap of two boxes, contiguous in memory.
#pragma once

#include <map>
#include <vector>

#include "framework/planner/builder.hpp"

namespace hyfft::planner {

/// Between ranks, a packed block takes this path:
///
///     send buffer --> staging buffer --send-->   --receive--> staging buffer --> receive buffer
///
/// The staging buffer is pinned memory on the staged route, and the gateway's memory on the gateway route.
/// The direct route has none. The steps are held back until an `add_` function is called, so that other work
/// can be placed between them. Rounds are numbered as they are constructed, so all ranks must construct the
/// same ones in the same order.
class ExchangeRound {
 public:
  struct Label {
    int stage = 0;
    int chunk = 0;
    int slot = 0;  ///< rounds with the same slot use the same memory
    Element element = Element::complex32;
    Order order = c_order;  ///< the axis order of the packed blocks, except those of narrow reals
  };

  ExchangeRound(Builder& builder, const Label& label)
      : builder_(builder), label_(label), round_(builder.schedule().rounds++) {}

  [[nodiscard]] const Order& order() const { return label_.order; }
  /// Works out the layout of a packed block, without placing it in a buffer.
  [[nodiscard]] Array lay_out(const Block& box, bool is_narrow) const;
  Region new_packed_block(const Block& box, int part, Use use, Buffer::Kind kind = Buffer::Kind::device,
                          bool is_narrow = false);
  /// Makes a copy step that has no boxes yet; `add_box` gives it some.
  [[nodiscard]] Step make_copy(const char* name, int part, TrafficDirection traffic) const;

  /// Sends to, or receives from, the part of another rank that has that global number.
  void send(const Region& packed_block, int to, int number);
  void receive(const Region& packed_block, int from, int number);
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
  void add(std::vector<Step>& steps);
  [[nodiscard]] int part_of(const Region& packed_block) const {
    return builder_.schedule().buffer_of(packed_block).part;
  }
  /// Returns the memory in which MPI sees a packed block: a new staging buffer, or the packed block itself.
  Region staging_buffer(const Region& packed_block, Use use);
  [[nodiscard]] Step make_transfer(const char* name, int part, TrafficDirection traffic, const Region& from,
                                   const Region& to) const;
  [[nodiscard]] Step make_message(Step::Kind kind, const Region& packed_block, int other_part,
                                  int number) const;

  Builder& builder_;
  Label label_;
  int round_;
  std::map<int, Index> used_;  // bytes of each buffer
  std::vector<Step> sends_, receives_, transfers_, arrivals_;
};

inline void add_box(Step& copy, const Region& from, const Region& to) {
  copy.loads.push_back(from);
  copy.stores.push_back(to);
}

}  // namespace hyfft::planner
