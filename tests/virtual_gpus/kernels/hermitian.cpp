#include "tests/virtual_gpus/kernels/device_code.hpp"
// The .cu file needs the header above.
#include "kernels/cuda/hermitian.cu.inc"

namespace hyfft::cuda {
namespace {

[[maybe_unused]] const bool are_listed = virtual_gpus::list_kernels<project<float>, project<double>>();

}  // namespace
}  // namespace hyfft::cuda
