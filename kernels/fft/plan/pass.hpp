// Completes a design with the order of its threads, padding against bank conflicts, twiddle factors and
// arguments.
#pragma once

#include <complex>
#include <vector>

#include "kernels/fft/device/parameters.hpp"
#include "kernels/fft/plan/design.hpp"

namespace hyfft::fft {

struct Pass {
  KernelConfig config{};
  PassArguments arguments{};  ///< all but the pointers and the scale
  std::vector<std::complex<double>> twiddles{};
};

Pass make_pass(const PassProblem& problem, const Design& design);

}  // namespace hyfft::fft
