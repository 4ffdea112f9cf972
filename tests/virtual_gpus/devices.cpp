// The questions about GPUs that need no context.
#include <cstdio>

#include "tests/virtual_gpus/machine.hpp"
#include "tests/virtual_gpus/rules.hpp"

using namespace virtual_gpus;

namespace {

int attribute_of(Gpu gpu, int attribute) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return gpu.architecture() / 10;
    case cudaDevAttrComputeCapabilityMinor: return gpu.architecture() % 10;
    case cudaDevAttrMultiProcessorCount: return gpu.architecture() == 90 ? 132 : 108;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return gpu.shared_bytes();
    case cudaDevAttrMaxThreadsPerMultiProcessor: return 2048;
    case cudaDevAttrL2CacheSize: return 40 << 20;
    case cudaDevAttrMpsEnabled: return machine().has_mps ? 1 : 0;
    default: report_violation(fmt::format("devices.cpp does not know the attribute {}", attribute));
  }
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call([&] {
    *count = static_cast<int>(machine().visible.size());
    require(*count > 0, cudaErrorNoDevice);
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  return runtime_call([&] {
    const Gpu gpu = gpu_at(ordinal);
    *properties = {};
    std::snprintf(properties->name, sizeof properties->name, "Virtual GPU of sm_%d", gpu.architecture());
    properties->uuid.bytes[0] = static_cast<char>(gpu.number + 1);
    properties->pciBusID = gpu.number + 1;
    properties->totalGlobalMem = gpu_memory_bytes;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  return runtime_call([&] { *value = attribute_of(gpu_at(ordinal), attribute); });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int ordinal, int peer) {
  return runtime_call(
      [&] { *can_access = machine().are_linked(gpu_at(ordinal), gpu_at(peer)) && ordinal != peer ? 1 : 0; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driver_call([&] {
    gpu_at(ordinal);
    *device = ordinal;
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return driver_call([&] { *value = attribute_of(gpu_at(device), attribute); });
}
