// Turns the waits between the ranks of an IPC group into barriers. A step that another rank waits for is
// followed by a signal, which raises its flag. A step that waits for another rank comes after a wait for
// flags.
//
// A wait spins, and may hold up all that its rank has enqueued behind it, because streams can share a
// hardware queue. So a wait must come after all of its rank's signals that the schedule has before it. Then
// the first signal of the schedule that has yet to run is never behind a wait that cannot end.
#pragma once

#include <optional>
#include <vector>

#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// All numbers are indices of steps.
struct StepBarriers {
  std::vector<int> awaited{};  ///< the other ranks' steps whose flags it waits for
  std::vector<int> follows{};  ///< the last signal on each of this rank's other streams, if it awaits any
  bool signals = false;
  /// The rank's next kernel, if that is on the same stream and awaits flags. One launch then signals and
  /// waits.
  std::optional<int> merges_with{};
  bool is_merged = false;  ///< the step before it does its waiting
};

/// Returns an entry for each step. This rank has the first `own_parts` parts of the schedule.
std::vector<StepBarriers> find_barriers(const Schedule& schedule, int own_parts);

/// Whether the schedule's own waits keep this rank's steps from conflicting with the other ranks' steps of
/// the call before, and keep it from ending a call that another has not begun. Its calls then need no barrier
/// on entry. That is so for a convolution whose two exchanges have buffers of their own. Only short schedules
/// on one stream are examined, since only they would gain.
bool keeps_calls_apart(const Schedule& schedule, int own_parts);

}  // namespace hyfft::planner
