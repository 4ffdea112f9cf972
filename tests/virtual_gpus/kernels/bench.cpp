#include "tests/virtual_gpus/kernels/device_code.hpp"
// The .cu file needs the header above.
#include "apps/bench/baselines/cuda_harness.cu.inc"

namespace app {
namespace {

template <class Real>
bool list_in_precision() noexcept {
  return virtual_gpus::list_kernels<fill_randomly<Real>, multiply_words<Real, 1>, solve_words<Real, false>,
                                    solve_words<Real, true>>();
}

[[maybe_unused]] const bool are_listed = list_in_precision<float>() && list_in_precision<double>() &&
                                         virtual_gpus::list_kernels<copy_words, multiply_words<float, 2>>();

}  // namespace
}  // namespace app
