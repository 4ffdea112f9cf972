// A kernel's argument in both precisions. NVRTC reads this file too.
#pragma once

#include "kernels/math/anywhere.hpp"

namespace hyfft {

/// Converting the argument in the kernel would cost every thread an instruction that some GPUs are slow at.
struct Number {
  float in_single = 1;
  double in_double = 1;

  static constexpr Number of(double value) { return {static_cast<float>(value), value}; }

  template <class Real>
  [[nodiscard]] HYFFT_ANYWHERE constexpr Real as() const {
    return sizeof(Real) == sizeof(float) ? in_single : static_cast<Real>(in_double);
  }
};

}  // namespace hyfft
