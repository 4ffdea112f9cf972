// From each rank's Problem to what all ranks share: the parts, the task, and the itinerary.
#pragma once

#include <hyfft/plan.hpp>
#include <vector>

#include "comm/communicator.hpp"
#include "framework/planner/itinerary.hpp"
#include "framework/settings.hpp"

namespace hyfft {

using detail::Side;

constexpr Side other(Side side) { return side == Side::field ? Side::spectrum : Side::field; }
constexpr const char* name_of(Side side) { return side == Side::field ? "field" : "spectrum"; }

/// This rank's arrays on one side of the transform.
struct Arrangement {
  Element element = Element::complex32;
  Index3 size{};
  std::vector<Layout> layouts{};  ///< with their strides
  std::vector<int> parts{};       ///< of each layout

  /// What a part's array takes; 0 if it has none.
  [[nodiscard]] Index bytes_on(int part) const;
};

struct Placement {
  std::vector<Device> devices{};  ///< of this rank's parts
  planner::Machine machine{{}};
  planner::Task task{};
  planner::Itinerary forward{};
  Arrangement field{};
  Arrangement spectrum{};
  planner::Itinerary convolution{};  ///< if there are multipliers
  std::vector<Arrangement> multipliers{};

  [[nodiscard]] const Arrangement& operator[](Side side) const {
    return side == Side::field ? field : spectrum;
  }
  Arrangement& operator[](Side side) { return side == Side::field ? field : spectrum; }

  /// By part.
  [[nodiscard]] std::vector<Coordinates> strides(Side side) const;
};

/// Collective. `devices` serve if no rank gives any layout. Throws on all ranks if the problem is wrong on
/// any.
Placement place(const Communicator& communicator, const Problem& problem, Element element,
                const Settings& settings, const std::vector<Device>& devices);

}  // namespace hyfft
