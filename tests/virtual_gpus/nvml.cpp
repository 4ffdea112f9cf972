// What NVML says about the links. A device's handle is its PCI bus, which is one more than its number.
#include <bit>
#include <cstdint>
#include <string>

#include "tests/virtual_gpus/machine.hpp"

using namespace virtual_gpus;

namespace {

Gpu gpu_of(const void* device) { return {static_cast<int>(std::bit_cast<std::intptr_t>(device)) - 1}; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVML's names. The numbers are those of nvml.h.
extern "C" int nvmlInit_v2() { return 0; }

extern "C" int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** device) {
  const std::string text = address;
  *device = std::bit_cast<void*>(std::intptr_t{std::stoi(text.substr(text.find(':') + 1), nullptr, 16)});
  return 0;
}

extern "C" int nvmlDeviceGetP2PStatus(void* a, void* b, int capability, int* status) {
  constexpr int nvlink = 2;
  constexpr int not_supported = 5;
  const bool has_it =
      machine().are_linked(gpu_of(a), gpu_of(b)) && (capability != nvlink || machine().links != Links::pcie);
  *status = has_it ? 0 : not_supported;
  return 0;
}

extern "C" int nvmlDeviceGetTopologyCommonAncestor(void* a, void* b, int* level) {
  constexpr int one_switch = 10;
  constexpr int host_bridge = 30;
  *level = gpu_of(a).pair() == gpu_of(b).pair() ? one_switch : host_bridge;
  return 0;
}
// NOLINTEND(readability-identifier-naming)
