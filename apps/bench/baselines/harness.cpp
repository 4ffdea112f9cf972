// Picks among the libraries that the program was built with.
#include "apps/bench/baselines/harness.hpp"

namespace app {

std::unique_ptr<Harness> make_harness(const std::vector<hyfft::Device>& devices) {
#ifdef HYFFT_WITH_CUDA
  if (!devices.empty() && devices.front().kind == hyfft::Device::Kind::cuda)
    return make_cuda_harness(devices);
#endif
#ifdef HYFFT_WITH_FFTW
  return make_host_harness(devices.size(), make_fftw_baseline);
#else
  return make_host_harness(devices.size(), nullptr);
#endif
}

}  // namespace app
