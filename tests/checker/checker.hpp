// The schedule checker, which verifies the schedules of all ranks without running them, for any machine.
#pragma once

#include <vector>

#include "framework/planner/decomposition.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// Throws an Error that names the first fault, unless all of these hold:
///  - Every region lies within its array and buffer, and in memory that its step can reach.
///  - The pieces of a tile cover it exactly once.
///  - Steps whose accesses conflict are ordered, and no step races with itself.
///  - Each message is one stretch of memory, and there are no more of them than `messages.hpp` promises.
///  - Sends and receives match, and finish even if each round waits for all ranks and for the previous round.
///  - Everything that is read has been written, and has not been overwritten since.
///  - Each output is written, transformed once along each axis and scaled once, as `decomposition` asks.
///  - A four-step split is multiplied by its twiddle factors once, between the transforms of its two axes.
///  - Each output of a convolution is multiplied by its own multiplier, after all forward transforms and
///    before all backward ones.
///  - Forces are gathered from the potential alone, ghost cells included.
///  - The multipliers are left intact, and so is the input unless it may be overwritten.
void check(const std::vector<Schedule>& schedules, const Machine& machine, const std::vector<Rank>& ranks,
           const Decomposition& decomposition);

}  // namespace hyfft::planner
