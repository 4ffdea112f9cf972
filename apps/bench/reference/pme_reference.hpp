// Random charges, and what a PME solve of order 4 must make of them.
#pragma once

#include <vector>

#include "apps/common/common.hpp"

namespace app {

/// The grids are whole, dense and in C order.
struct PmeReference {
  std::vector<double> charge{};
  std::vector<double> potential{};
  hyfft::PmeSums sums{};
};

/// Not collective. It takes the influence function from its definition, in double on the host, and has cuFFT
/// or FFTW transform on `device`. So it shares no arithmetic with a solver's own kernels.
PmeReference make_pme_reference(const Index3& size, const hyfft::Ewald& ewald, hyfft::Device device);

}  // namespace app
