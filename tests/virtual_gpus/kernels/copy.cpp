#include "tests/virtual_gpus/kernels/device_code.hpp"
// The .cu file needs the header above.
#include "kernels/cuda/copy.cu.inc"

namespace hyfft::cuda {
namespace {

[[maybe_unused]] const bool are_listed =
    virtual_gpus::list_kernels<copy_rows<float, 4>, copy_rows<float, 8>, copy_rows<float, 16>,
                               copy_rows<double, 8>, copy_rows<double, 16>, copy_transposed<float, 4>,
                               copy_transposed<float, 8>, copy_transposed<float, 16>,
                               copy_transposed<double, 8>, copy_transposed<double, 16>>();

}  // namespace
}  // namespace hyfft::cuda
