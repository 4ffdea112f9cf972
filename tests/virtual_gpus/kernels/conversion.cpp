#include "tests/virtual_gpus/kernels/device_code.hpp"
// The .cu file needs the header above.
#include "kernels/cuda/conversion.cu.inc"

namespace hyfft::cuda {
namespace {

[[maybe_unused]] const bool are_listed =
    virtual_gpus::list_kernels<convert<Converter<float, 1, 4>>, convert<Converter<float, 2, 8>>,
                               convert<Converter<double, 1, 8>>, convert<Converter<double, 2, 16>>>();

}  // namespace
}  // namespace hyfft::cuda
