// The steps of one stage on this rank. A tile is one part's box in one chunk.
#pragma once

#include <map>
#include <utility>

#include "framework/planner/builder.hpp"
#include "framework/planner/itinerary.hpp"

namespace hyfft::planner {

class Tiles {
 public:
  Tiles(Builder& builder, const Itinerary& itinerary, int index);

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const Stage& stage() const { return stage_; }

  /// The array that the exchange before the stage delivers a tile to, and the one that the next takes it
  /// from.
  int entry(int part, int chunk);
  int exit(int part, int chunk);

  /// Adds the steps that lead from each tile's entry to its exit.
  void transform(int chunk);

 private:
  /// A tile in hyfft's memory, before and after it is transformed in place.
  struct Workspace {
    Region before;
    Region after;
  };

  const Workspace& workspace(int part, int chunk);
  void transform_tile(int part, int chunk);
  [[nodiscard]] bool is_one_call(const Region& from, Axes axes, const Region& to) const;
  void add_step(int part, int chunk, const Region& from, Axes axes, const Region& to, double scale = 1);

  Builder& builder_;
  const Itinerary& itinerary_;
  int index_;
  const Stage& stage_;
  bool is_first_;
  bool is_last_;
  bool uses_callers_array_;  // there is nothing to do, so the exchange works on the caller's array itself
  std::map<std::pair<int, int>, Workspace> workspaces_;
};

}  // namespace hyfft::planner
