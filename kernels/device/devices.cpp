// The one place that picks between the two kinds of device.
#include "kernels/device/devices.hpp"

#include "kernels/device/host_part.hpp"
#include "kernels/fail.hpp"
#ifdef HYFFT_WITH_CUDA
#include "kernels/device/cuda_capture.hpp"
#include "kernels/device/cuda_part.hpp"
#endif

namespace hyfft {

const Gpus& find_gpus() {
#ifdef HYFFT_WITH_CUDA
  static const Gpus gpus = list_cuda_gpus();
#else
  static const Gpus gpus{{}, "hyfft was built without the CUDA toolkit"};
#endif
  return gpus;
}

void check_part_count(std::size_t parts) {
  constexpr std::size_t limit = 64;
  if (parts > limit) fail("a rank has {} parts and the limit is {}; use more ranks", parts, limit);
}

void check_devices(const std::vector<Device>& devices) {
  check_part_count(devices.size());
  for (const Device device : devices) {
    if (device.kind != devices.front().kind) {
      fail("a rank has both host and GPU parts; put all of its parts on GPUs, or all on the host");
    }
    if (device.kind == Device::Kind::host) continue;
    const Gpus& gpus = find_gpus();
    if (gpus.visible.empty()) {
      fail("there is no GPU {} ({}); use the device 'host'", device.ordinal, gpus.why_none);
    }
    if (device.ordinal < 0 || device.ordinal >= std::ssize(gpus.visible)) {
      fail(
          "there is no GPU {}: this process sees GPUs 0 to {}; check the device list and "
          "CUDA_VISIBLE_DEVICES",
          device.ordinal, gpus.visible.size() - 1);
    }
  }
}

std::weak_ptr<void> find_graph_lifetime([[maybe_unused]] Stream stream) {
#ifdef HYFFT_WITH_CUDA
  return cuda::graph_lifetime(stream);
#else
  return {};
#endif
}

Parts open_parts(const std::vector<Device>& devices) {
  check_devices(devices);
#ifdef HYFFT_WITH_CUDA
  if (!devices.empty() && devices.front().kind == Device::Kind::cuda) return open_cuda_parts(devices);
#endif
  return open_host_parts(static_cast<int>(devices.size()));
}

}  // namespace hyfft
