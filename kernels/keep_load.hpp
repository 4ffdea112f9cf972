// Libraries' complex-to-real transforms spoil what they load. This builds one that does not.
#pragma once

#include <memory>

#include "kernels/device/part.hpp"

namespace hyfft {

/// Of two of the part's kernels: the first fills scratch, and the second transforms from there.
std::unique_ptr<Kernel> make_transform_keeping_load(const Part& part, TransformShape shape);

}  // namespace hyfft
