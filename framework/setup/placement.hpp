// Where a plan's arrays lie: each rank's layouts, checked and assigned to parts, and the boxes of all ranks.
#pragma once

#include <hyfft/halo.hpp>
#include <hyfft/plan.hpp>
#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "framework/model/decision.hpp"
#include "framework/planner/computing_parts.hpp"
#include "framework/planner/decomposition.hpp"
#include "framework/planner/halo.hpp"
#include "framework/setup/problem.hpp"

namespace hyfft {

using detail::Side;

constexpr Side other(Side side) { return side == Side::field ? Side::spectrum : Side::field; }

/// This rank's arrays on one side of the transform.
struct LocalArrays {
  Element element = Element::complex32;
  Index3 size{};
  std::vector<Layout> layouts{};  ///< with their strides
  std::vector<int> parts{};       ///< the part that holds each layout
  Index batch = 1;
  const char* name = "field";
  int last_axis = grid_axes - 1;  ///< see `axis_planned_last`

  /// The bytes that a part's array spans, or 0 if it has none.
  [[nodiscard]] Index bytes_on(int part) const;
};

struct Placement {
  Operation operation = Operation::transform;
  std::vector<Device> devices{};  ///< of this rank's parts
  int helpers = 0;                ///< how many of them, at the end, have no array on either side
  std::string computing_parts_reason{};
  planner::Machine machine{{}};
  planner::Task task{};
  planner::Decomposition usual_decomposition{};  ///< the planner's own choice, before any is priced
  planner::HaloTask halo{};                      ///< only for `Operation::halo`
  LocalArrays field{};
  LocalArrays spectrum{};
  std::vector<LocalArrays> multipliers{};
  int spline_order = 0;  ///< of a PME solve that computes its influence function; otherwise 0
  Interaction interaction = Interaction::coulomb;
  std::optional<AtomLimits> atoms{};
  bool borrows_scratch = false;

  [[nodiscard]] const LocalArrays& operator[](Side side) const {
    return side == Side::field ? field : spectrum;
  }
  LocalArrays& operator[](Side side) { return side == Side::field ? field : spectrum; }

  /// For a solve with atoms: the array of a part that owns that box.
  [[nodiscard]] MeshShape mesh(const Box& owned = {}) const {
    return {task.element, spline_order, task.size, atoms.value().stray, atoms.value().most_atoms, owned};
  }

  /// The strides of each part's array, with the axes in the planner's order.
  [[nodiscard]] std::vector<Coordinates> strides(Side side) const;
};

/// Collective. Checks the layouts of all ranks, and chooses the parts that compute. `task` is that of
/// `agree_on_task`, and `devices` are the context's. Open sides and multipliers have no layouts yet. It opens
/// no device.
Placement place(const Communicator& communicator, const planner::Task& task, const Signature& signature,
                const Problem& problem, const std::vector<Device>& devices,
                const planner::SharingGains& sharing_gains);

/// Collective. The same for a halo, whose arrays are both the field and the spectrum.
Placement place_halo(const Communicator& communicator, const planner::Task& task, const HaloProblem& problem);

/// Adds this rank's layouts of the open sides and of the multipliers, which follow from the decomposition.
Placement with_chosen_layouts(Placement placement, const model::Decision& decision, int rank);

/// The axis that changes places with the last one before the planner sees the task. A transposed 1-D spectrum
/// lies along the last axis whether or not it has a four-step split, so its line is moved there.
inline int axis_planned_last(const planner::Task& task) {
  return task.transposes_1d ? task.long_axis().value_or(grid_axes - 1) : grid_axes - 1;
}

/// Collective. Every part's box, given this rank's.
std::vector<Block> gather_boxes(const Communicator& communicator, const std::vector<Block>& mine);

/// Collective. The same, but it throws on all ranks unless the boxes tile the grid of `arrays`.
std::vector<Block> gather_tiling(const Communicator& communicator, const planner::Machine& machine,
                                 const std::vector<Block>& mine, const LocalArrays& arrays);

}  // namespace hyfft
