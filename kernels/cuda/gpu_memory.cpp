#include "kernels/cuda/gpu_memory.hpp"

#include <dlfcn.h>

#include <array>

#include "base/fork.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft::cuda {
namespace {

// As in cuda.h.
using GetAttributes = int(unsigned count, int* attributes, void** values, const void* pointer);
constexpr int memory_type_attribute = 2;
constexpr int is_managed_attribute = 8;
constexpr unsigned device_memory = 2;

GetAttributes* find_query() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return driver == nullptr ? nullptr
                           : reinterpret_cast<GetAttributes*>(dlsym(driver, "cuPointerGetAttributes"));
}

}  // namespace

bool is_gpu_memory(const void* pointer) {
  if (is_cuda_inherited()) return false;
  const ForkGuard guard;
  static GetAttributes* const query = find_query();
  unsigned type = 0;
  unsigned is_managed = 0;
  std::array attributes{memory_type_attribute, is_managed_attribute};
  std::array<void*, 2> values{&type, &is_managed};
  return query != nullptr && query(attributes.size(), attributes.data(), values.data(), pointer) == 0 &&
         type == device_memory && is_managed == 0;
}

}  // namespace hyfft::cuda
