// Parts on NVIDIA GPUs.
#pragma once

#include <vector>

#include "kernels/device/devices.hpp"
#include "kernels/device/part.hpp"

namespace hyfft {

Gpus list_cuda_gpus();
Parts open_cuda_parts(const std::vector<Device>& devices);

}  // namespace hyfft
