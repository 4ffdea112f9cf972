// The steps that take the grid one way through its stages, in an order that keeps the links busy.
#pragma once

#include "framework/planner/builder.hpp"
#include "framework/planner/itinerary.hpp"

namespace hyfft::planner {

/// An itinerary that leads one way between two arrays of each part. A convolution has several.
struct Leg {
  Itinerary itinerary;
  Regions from;
  Regions to;
  int first_number = 0;  ///< of its stages, among those of the schedule
};

/// Which of a part's grids a stage holds. Two hold memory at one time, while the cut stage between them
/// works.
constexpr int grid_slots = 2;
constexpr int grid_slot(int stage_number) { return stage_number / 2 % grid_slots; }

void add_leg(Builder& builder, const Leg& leg);

}  // namespace hyfft::planner
