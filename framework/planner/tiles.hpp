// Writes the steps of one stage on this rank. A tile is a part's box in one chunk, and each tile is one step.
#pragma once

#include <vector>

#include "framework/planner/builder.hpp"
#include "framework/planner/pipeline.hpp"

namespace hyfft::planner {

class Tiles {
 public:
  /// Lays out the arrays of stage `index` of the pipeline, but adds no steps yet.
  Tiles(Builder& builder, const Pipeline& pipeline, int index);

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const Stage& stage() const { return stage_; }

  /// For a stage that is not cut: `entry` are the arrays that the preceding exchange fills, and `exit` are
  /// those that the following exchange reads.
  [[nodiscard]] const Regions& entry(int part) const { return entries_[part]; }
  [[nodiscard]] const Regions& exit(int part) const { return exits_[part]; }

  /// Adds each part's step for one chunk. A cut stage has no arrays of its own, except at an end of the
  /// pipeline. So `loads` and `stores` give, by part, the pieces where its exchanges put or expect the data.
  /// Where they are null, the steps use the stage's arrays.
  void add_steps(int chunk, const std::vector<Regions>* loads = nullptr,
                 const std::vector<Regions>* stores = nullptr);

 private:
  [[nodiscard]] std::vector<Array> lay_out(int part, const Distribution& distribution, const Stage& neighbour,
                                           bool pads_rows) const;

  Builder& builder_;
  const Stage& stage_;
  int number_;
  Direction direction_;
  double scale_;
  Grids entries_;
  Grids exits_;
};

}  // namespace hyfft::planner
