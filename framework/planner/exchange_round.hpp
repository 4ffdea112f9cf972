// Contiguous packed blocks that travel between parts together, by MPI or by the copy engines.
#pragma once

#include <map>
#include <vector>

#include "framework/planner/builder.hpp"

namespace hyfft::planner {

/// A packed block between ranks travels so:
///
///     send buffer --> staging buffer --send-->   --receive--> staging buffer --> receive buffer
///
/// A staging buffer is pinned memory or the gateway's. The steps are held back, so that other work can stand
/// between them. An exchange round's messages are one round, so all ranks make the same exchange rounds in
/// the same order.
class ExchangeRound {
 public:
  struct Label {
    int stage = 0;
    int chunk = 0;
    int slot = 0;  ///< exchange rounds with the same one use the same memory
    Element element = Element::complex32;
    Order order = c_order;  ///< of every packed block, but see `lay_out`
  };

  ExchangeRound(Builder& builder, const Label& label)
      : builder_(builder), label_(label), round_(builder.schedule().rounds++) {}

  [[nodiscard]] const Order& order() const { return label_.order; }
  /// A packed block that is in no buffer yet.
  [[nodiscard]] Array lay_out(const Block& box, bool is_narrow) const;
  Region new_packed_block(const Block& box, int part, Use use, Buffer::Kind kind = Buffer::Kind::device,
                          bool is_narrow = false);
  /// With no boxes yet.
  [[nodiscard]] Step make_copy(const char* name, int part, Traffic traffic) const;

  /// To or from a part of another rank, numbered over the whole machine.
  void send(const Region& packed_block, int to, int number);
  void receive(const Region& packed_block, int from, int number);
  /// Between two parts of this rank.
  void carry(const Region& outgoing, const Region& incoming);

  /// Receives stand with the sends, so that a round never waits for a step that comes after it.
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
  /// Where MPI sees a packed block: a new place, or the packed block itself.
  Region staging_buffer(const Region& packed_block, Use use);
  [[nodiscard]] Step make_transfer(const char* name, int part, Traffic traffic, const Region& from,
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
