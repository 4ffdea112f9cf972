// Hermitian projection, which gives complex-to-real transforms NumPy's results. Libraries assume Hermitian
// input, and what they do with any other depends on the length; so the two planes that hold both k and -k are
// made Hermitian first.
#pragma once

#include "kernels/device/shape.hpp"

namespace hyfft {

/// The zero and Nyquist planes of the spectrum that a complex-to-real transform loads.
class HermitianPlanes {
 public:
  explicit HermitianPlanes(const TransformShape& shape) : batch_(shape.batch) {
    const Nest& axes = shape.axes;
    const Index length = axes.back().extent;
    if (axes.size() > 2) outer_ = axes[axes.size() - 3];
    if (axes.size() > 1) inner_ = axes[axes.size() - 2];
    edges_ = {length % 2 == 0 ? 2 : 1, length / 2};
  }

  [[nodiscard]] HYFFT_ANYWHERE Index count() const {
    return batch_.extent * outer_.extent * inner_.extent * edges_.extent;
  }

  /// Gives a mode and its mirror image their mean. Each of the two has a `number`; the call for one does the
  /// work, and the call for the other nothing.
  template <class Real>
  HYFFT_ANYWHERE void project(Real* spectrum, Index number) const {
    Real* here = spectrum;
    Real* mirror = spectrum;
    const auto descend = [&](const Loop& loop, bool is_transformed) {
      const Index k = number % loop.extent;
      number /= loop.extent;
      here += 2 * k * loop.load_stride;
      mirror += 2 * (is_transformed && k != 0 ? loop.extent - k : k) * loop.load_stride;
    };
    descend(edges_, false);
    descend(inner_, true);
    descend(outer_, true);
    descend(batch_, false);
    if (here > mirror) return;
    const Real re = (here[0] + mirror[0]) / 2;
    const Real im = (here[1] - mirror[1]) / 2;
    here[0] = mirror[0] = re;
    mirror[1] = -im;
    here[1] = im;
  }

 private:
  Loop batch_;
  Loop outer_;  // this and the next are the other transformed axes
  Loop inner_;
  Loop edges_;  // from the zero plane to the Nyquist plane, if there is one
};

}  // namespace hyfft
