// Cuts a transform into as few trips through memory as shared memory allows.
#pragma once

#include <vector>

#include "kernels/fft/pass.hpp"
#include "kernels/shape.hpp"

namespace hyfft::fft {

/// None if hyfft's own kernels cannot do that shape. `shared_bytes` is what a multiprocessor has.
///
/// The first pass goes from the load to the store, and the others work in place there. Complex to real, it is
/// the other way round: all but the last work in place in the load.
std::vector<Pass> plan_passes(const TransformShape& shape, Index shared_bytes);

}  // namespace hyfft::fft
