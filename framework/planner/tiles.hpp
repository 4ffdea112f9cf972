// The steps of one stage on this rank: one for each tile, which is a part's box in one chunk.
#pragma once

#include <vector>

#include "framework/planner/builder.hpp"
#include "framework/planner/leg.hpp"

namespace hyfft::planner {

class Tiles {
 public:
  Tiles(Builder& builder, const Leg& leg, int index);

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const Stage& stage() const { return stage_; }

  /// Of a stage that is not cut: the array that the exchange before it fills, and the one that the next takes
  /// from.
  [[nodiscard]] int entry(int part) const { return entries_[part].array; }
  [[nodiscard]] int exit(int part) const { return exits_[part].array; }

  /// A cut stage has no arrays but the ends of its leg. On its other sides, exchanges give the pieces, by
  /// part.
  void add_steps(int chunk, const std::vector<Regions>* loads = nullptr,
                 const std::vector<Regions>* stores = nullptr);

 private:
  Regions add_grids(const Spread& spread);

  Builder& builder_;
  const Stage& stage_;
  int number_;
  Direction direction_;
  double scale_;
  Regions entries_;
  Regions exits_;
};

}  // namespace hyfft::planner
