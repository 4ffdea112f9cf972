// Chooses the parts that compute. A small grid may use fewer parts than hold its data. A large grid that lies
// on one part may also use helpers, which are devices that the caller's layouts do not name.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

/// In `machine`, each rank has its named parts first, and then the helpers that compute. If both sides are
/// open, no part is named, and any part that is chosen may hold the caller's arrays.
struct PartSelection {
  Machine machine{{}};
  Task task{};  ///< with the part numbers of `machine`
  Decomposition decomposition{};
  std::string reason{};  ///< why that many compute, in words that follow "because"
};

/// Whether a grid that lies on one part is transformed sooner by the first selection than by that part alone.
using SharingGains = std::function<bool(const PartSelection& shared, const PartSelection& alone)>;

/// The parts to choose from.
struct CandidateParts {
  Machine named;                 ///< the parts that the caller's layouts name
  std::vector<int> spare{};      ///< by rank: how many other devices it has, which could be helpers
  SharingGains sharing_gains{};  ///< if it is empty, any grid that is large enough is shared
};

/// `task` has a box for each named part. If `wanted` is 0, the number of computing parts follows from the
/// size of the grid. Otherwise it is `wanted`, and the function throws unless there are that many candidates.
PartSelection choose_computing_parts(const Task& task, const CandidateParts& candidate_parts, int wanted);

}  // namespace hyfft::planner
