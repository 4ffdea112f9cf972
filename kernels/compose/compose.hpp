// Chooses the kernel for a step: hyfft's own if there is one, else one call of an FFT library, and else a
// sequence of simpler steps and copies.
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
