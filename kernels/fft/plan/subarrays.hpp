// Cuts pieces of any shapes into a rectilinear grid of subarrays, so that a kernel finds a point's address
// with at most one look-up for each axis.
#pragma once

#include <optional>

#include "kernels/device/step.hpp"
#include "kernels/fft/device/pass_problem.hpp"

namespace hyfft::fft {

/// Only a subarray can be narrow, so a lone narrow piece needs one too.
inline bool needs_subarrays(const Pieces& pieces) { return pieces.list.size() > 1 || pieces.has_narrow(); }

/// Nothing if there would be too many subarrays, or a piece's strides do not suit a kernel.
std::optional<SubarrayGrid> cut_into_subarrays(const Pieces& pieces);

}  // namespace hyfft::fft
