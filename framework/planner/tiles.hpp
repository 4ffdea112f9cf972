// The steps of one stage on this rank: one for each tile, which is a part's box in one chunk.
#pragma once

#include <vector>

#include "framework/planner/builder.hpp"
#include "framework/planner/pipeline.hpp"

namespace hyfft::planner {

class Tiles {
 public:
  Tiles(Builder& builder, const Pipeline& pipeline, int index);

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const Stage& stage() const { return stage_; }

  /// Of a stage that is not cut: the arrays that the exchange before it fills, and those that the next takes
  /// from.
  [[nodiscard]] const Regions& entry(int part) const { return entries_[part]; }
  [[nodiscard]] const Regions& exit(int part) const { return exits_[part]; }

  /// A cut stage has no arrays but the ends of its pipeline. On its other sides, exchanges give the pieces,
  /// by part.
  void add_steps(int chunk, const std::vector<Regions>* loads = nullptr,
                 const std::vector<Regions>* stores = nullptr);

 private:
  [[nodiscard]] std::vector<Array> lay_out(int part, const Distribution& distribution,
                                           const Stage& neighbour) const;

  Builder& builder_;
  const Stage& stage_;
  int number_;
  Direction direction_;
  double scale_;
  Grids entries_;
  Grids exits_;
};

}  // namespace hyfft::planner
