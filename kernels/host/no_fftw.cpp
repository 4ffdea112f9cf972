// Takes the place of fftw.cpp in a build that must not link FFTW.
#include "base/fail.hpp"
#include "kernels/host/kernels.hpp"

namespace hyfft::host {

Index table_bytes_of(const TransformShape& /*shape*/) { return 0; }

std::unique_ptr<Kernel> make_transform(const TransformShape& /*shape*/) {
  fail(
      "hyfft was built without FFTW, so host parts cannot transform; use GPUs, or build with "
      "-DHYFFT_WITH_FFTW=ON");
}

}  // namespace hyfft::host
