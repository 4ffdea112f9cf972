#include "tests/virtual_gpus/kernels/device_code.hpp"
// The .cu file needs the header above.
#include "apps/flow/cuda_launch.cu.inc"

namespace app {
namespace {

template <class Real>
bool list_in_precision() noexcept {
  return virtual_gpus::list_kernels<run_pointwise<StartVortex<Real>>, run_pointwise<FormStress<Real>>,
                                    run_pointwise<Advance<Real>>, run_pointwise<Weigh<Real>>>();
}

[[maybe_unused]] const bool are_listed = list_in_precision<float>() && list_in_precision<double>();

}  // namespace
}  // namespace app
