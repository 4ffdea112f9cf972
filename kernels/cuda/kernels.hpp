// The GPU's kernels. `Part` says what each does.
#pragma once

#include <memory>

#include "kernels/kernel.hpp"
#include "kernels/shape.hpp"

namespace hyfft::cuda {

std::unique_ptr<Kernel> make_copy(const CopyShape& shape);
std::unique_ptr<Kernel> make_multiply(const MultiplyShape& shape);
/// Null where `choice`, the shape or a failure to compile leaves it to cuFFT.
std::unique_ptr<Kernel> make_own_transform(const TransformShape& shape, const KernelChoice& choice,
                                           int ordinal);
/// Ignores `keeps_load`.
std::unique_ptr<Kernel> make_cufft_transform(const TransformShape& shape);
std::unique_ptr<Kernel> make_square_sum(Element element, const Nest& box);

/// Works on the store of its operands, which is the spectrum that the complex-to-real `shape` loads. In the
/// planes where the last axis is at zero or Nyquist, it drops the part that no real field has.
std::unique_ptr<Kernel> make_hermitian_projection(const TransformShape& shape);

}  // namespace hyfft::cuda
