// Carries out any step with the kernels that a part has: its own fused one, or else a library's calls and
// copies.
#pragma once

#include <memory>
#include <vector>

#include "kernels/device/part.hpp"
#include "kernels/device/step.hpp"

namespace hyfft {

std::unique_ptr<Kernel> make_step_kernel(const Part& part, const StepShape& shape,
                                         const KernelChoice& choice);

/// A copy with a conversion, or none, for each of its boxes.
std::unique_ptr<Kernel> make_copy_kernel(const Part& part, const CopyShape& shape,
                                         const std::vector<Conversion>& conversions);

}  // namespace hyfft
