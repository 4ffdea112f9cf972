// Lists the ways to factor the spans of a pass into radix steps.
#pragma once

#include <vector>

#include "kernels/fft/device/design.hpp"

namespace hyfft::fft {

/// The most complex numbers that a thread holds for one butterfly. It holds twice as many reals.
constexpr int largest_radix(int real_bytes) { return real_bytes == 4 ? 64 : 32; }

/// The designs have their digits and steps, and one batch column.
std::vector<Design> list_factorizations(const PassProblem& problem, int radix_limit, bool is_thorough);

}  // namespace hyfft::fft
