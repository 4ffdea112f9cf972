// From each rank's Problem to what all ranks share: the parts, the task, and the decomposition.
#pragma once

#include <hyfft/halo.hpp>
#include <hyfft/plan.hpp>
#include <optional>
#include <string>
#include <vector>

#include "comm/bootstrap/communicator.hpp"
#include "framework/model/hardware.hpp"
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
  std::vector<int> parts{};       ///< of each layout
  Index batch = 1;
  const char* name = "field";
  int last_axis =
      grid_axes - 1;  ///< the one that the planner sees as last, and in whose place it sees the last

  /// What a part's array takes; 0 if it has none.
  [[nodiscard]] Index bytes_on(int part) const;
};

struct Placement {
  Operation operation = Operation::transform;
  std::vector<Device> devices{};  ///< of this rank's parts
  int helpers = 0;                ///< how many of them, at the end, have no array on either side
  std::string computing_parts_reason{};
  planner::Machine machine{{}};
  planner::Machine nodes{{}};  ///< the same parts, with each run of ranks on one node as one rank
  planner::Task task{};
  planner::Decomposition forward{};
  LocalArrays field{};
  LocalArrays spectrum{};
  planner::Decomposition convolution{};  ///< if there are multipliers
  std::vector<LocalArrays> multipliers{};
  std::optional<Influence> influence{};  ///< if the convolution is a PME solve
  bool borrows_scratch = false;
  std::optional<planner::HaloTask> halo{};  ///< in place of the decompositions

  [[nodiscard]] const LocalArrays& operator[](Side side) const {
    return side == Side::field ? field : spectrum;
  }
  LocalArrays& operator[](Side side) { return side == Side::field ? field : spectrum; }

  /// By part, as the planner sees them.
  [[nodiscard]] std::vector<Coordinates> strides(Side side) const;
  [[nodiscard]] Index frequency(int axis, Index index) const;
};

/// What the choice of a decomposition goes by.
struct DecompositionHints {
  model::Hardware hardware{};
  int node = 0;          ///< a number that this rank has in common with those of its node
  std::string stages{};  ///< if any, the name of a decomposition to take in place of the choice
};

/// Collective. `devices` are the context's. Throws on all ranks if the problem is wrong on any.
Placement place(const Communicator& communicator, const Signature& signature, const Problem& problem,
                const Settings& settings, const std::vector<Device>& devices,
                const DecompositionHints& hints);

/// Collective. The field and the spectrum are both the halo's arrays.
Placement place(const Communicator& communicator, const HaloProblem& problem, Element element,
                const Settings& settings);

/// Collective. Every part's box, given this rank's.
std::vector<Block> gather_boxes(const Communicator& communicator, const std::vector<Block>& mine);

/// Collective. The same, but it throws on all ranks unless they tile the grid of `arrays`.
std::vector<Block> gather_tiling(const Communicator& communicator, const planner::Machine& machine,
                                 const std::vector<Block>& mine, const LocalArrays& arrays);

}  // namespace hyfft
