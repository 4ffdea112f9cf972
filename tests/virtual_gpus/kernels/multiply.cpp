#include "tests/virtual_gpus/kernels/device_code.hpp"
// The .cu file needs the header above.
#include "kernels/cuda/multiply.cu.inc"

namespace hyfft::cuda {
namespace {

[[maybe_unused]] const bool are_listed =
    virtual_gpus::list_kernels<multiply<float, float, float>, multiply<float, float2, float>,
                               multiply<float, float2, float2>, multiply<double, double, double>,
                               multiply<double, double2, double>, multiply<double, double2, double2>>();

}  // namespace
}  // namespace hyfft::cuda
