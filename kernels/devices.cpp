// The one place that picks between the two kinds of device.
#include "kernels/device/devices.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>

#include "base/fail.hpp"
#include "base/fork.hpp"
#include "kernels/host/host_part.hpp"
#ifdef HYFFT_WITH_CUDA
#include "kernels/cuda/capture.hpp"
#include "kernels/cuda/cuda_part.hpp"
#include "kernels/cuda/driver.hpp"
#endif

namespace hyfft {
namespace {

std::atomic<bool> may_have_gpus = false;  // from when the search begins, unless it finds none
std::atomic<bool> inherits_cuda = false;

[[gnu::constructor]] void note_cuda_in_children() {
  pthread_atfork(nullptr, nullptr, [] { inherits_cuda = may_have_gpus.load(); });
}

[[noreturn]] void fail_for_inherited_cuda() {
  fail(
      "this process was forked after CUDA was initialised, so it cannot use a GPU; fork before any use of "
      "CUDA, "
      "start the process with exec (in Python, with the 'spawn' method), or use the device 'host'");
}

#ifdef HYFFT_WITH_CUDA
// The driver refuses to start in the child of a process that had started it. Asking it also covers CUDA that
// the caller initialised, and a fork from before hyfft was loaded.
bool is_driver_inherited() {
  constexpr int not_initialized = 3;  // as in cuda.h
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  auto* const initialize = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  return initialize != nullptr && initialize(0) == not_initialized;
}

Gpus search_for_gpus() {
  may_have_gpus = true;
  if (is_driver_inherited()) fail_for_inherited_cuda();
  return list_cuda_gpus();
}
#else
Gpus search_for_gpus() { return {{}, "hyfft was built without the CUDA toolkit"}; }
#endif

}  // namespace

const Gpus& find_gpus() {
  require_uninherited_cuda();
  const ForkGuard guard;
  static const Gpus gpus = search_for_gpus();
  may_have_gpus = !gpus.visible.empty();
  return gpus;
}

bool is_cuda_inherited() { return inherits_cuda; }

void require_uninherited_cuda() {
  if (is_cuda_inherited()) fail_for_inherited_cuda();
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
  if (is_cuda_inherited()) return {};
  return cuda::graph_lifetime(stream);
#else
  return {};
#endif
}

void make_gpu_current(Device gpu) {
  check_devices({gpu});
#ifdef HYFFT_WITH_CUDA
  if (!cuda::set_current_context(cuda::context_for(gpu.ordinal)))
    fail("cannot make {} current", name_of(gpu));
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
