#include "tests/virtual_gpus/kernels/device_code.hpp"
// The .cu file needs the header above.
#include "apps/pme/cuda_domain.cu.inc"

namespace app {
namespace {

template <int... Orders>
bool list_orders() noexcept {
  return virtual_gpus::list_kernels<spread_atoms<float, Orders>..., spread_atoms<double, Orders>...,
                                    gather_forces<float, Orders>..., gather_forces<double, Orders>...>();
}

[[maybe_unused]] const bool are_listed = list_orders<4, 5, 6, 7, 8>();

}  // namespace
}  // namespace app
