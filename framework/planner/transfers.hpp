// Joins the packed blocks that a copy engine moves into as few transfers as their places allow, since each
// transfer costs the host a call of CUDA.
#pragma once

#include <vector>

#include "framework/planner/schedule.hpp"

namespace hyfft::planner {

/// Whether the second region starts where the first one ends, in the same buffer.
bool is_followed_by(const Schedule& schedule, const Region& first, const Region& second);

/// Turns a copy of contiguous regions into transfers. Regions that follow each other on both sides become one
/// row, and rows of one length at constant distances become one transfer.
std::vector<Step> cut_into_transfers(const Schedule& schedule, Step copy);

}  // namespace hyfft::planner
