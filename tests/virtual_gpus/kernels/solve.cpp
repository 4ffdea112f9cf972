#include "tests/virtual_gpus/kernels/device_code.hpp"
// The .cu file needs the header above.
#include "kernels/cuda/solve.cu.inc"

namespace hyfft::cuda {
namespace {

[[maybe_unused]] const bool are_listed =
    virtual_gpus::list_kernels<solve<float>, solve<double>, add_up, write_cell>();

}  // namespace
}  // namespace hyfft::cuda
