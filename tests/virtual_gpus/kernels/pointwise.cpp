#include "tests/virtual_gpus/kernels/device_code.hpp"
// The .cu file needs the header above.
#include "kernels/cuda/pointwise.cu.inc"

namespace hyfft::cuda {
namespace {

[[maybe_unused]] const bool are_listed = virtual_gpus::list_kernels<
    at_each_point<PrePostProcessor<float>>, at_each_point<PrePostProcessor<double>>,
    at_each_point<TwiddleMultiplier<float>>, at_each_point<TwiddleMultiplier<double>>>();

}  // namespace
}  // namespace hyfft::cuda
