#include "tests/virtual_gpus/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <map>
#include <span>

#include "tests/virtual_gpus/access.hpp"
#include "tests/virtual_gpus/captures.hpp"
#include "tests/virtual_gpus/immortal.hpp"
#include "tests/virtual_gpus/rules.hpp"
#include "tests/virtual_gpus/streams.hpp"

namespace virtual_gpus {
namespace {

auto& allocations = make_immortal<std::map<const void*, Allocation>>();  // by their starts

struct IpcHandle {
  FilePlace place;
  std::size_t bytes;
  Gpu gpu;
};

std::size_t free_bytes_of(Gpu gpu) {
  std::size_t bytes = gpu_memory_bytes;
  for (const auto& [start, allocation] : allocations) {
    if (allocation.gpu == gpu &&
        (allocation.kind == MemoryKind::device || allocation.kind == MemoryKind::pool))
      bytes -= allocation.bytes;
  }
  return bytes;
}

void* add(Allocation allocation) {
  watch_for_illegal_access();
  void* start = allocation.start;
  allocations.emplace(start, std::move(allocation));
  return start;
}

void* allocate_on_gpu(MemoryKind kind, const Context& context, std::size_t bytes) {
  if (bytes == 0) return nullptr;
  require(bytes <= free_bytes_of(context.gpu), cudaErrorMemoryAllocation);
  auto pages = std::make_unique<Pages>(bytes);
  pages->shared_state().is_allocated = true;
  std::byte* start = pages->data();
  return add({kind, &context, context.gpu, start, bytes, std::move(pages)});
}

void* add_host_memory(MemoryKind kind, void* start, std::size_t bytes, bool is_portable) {
  const Context& context = current_context();
  return add({kind, &context, context.gpu, static_cast<std::byte*>(start), bytes, nullptr, is_portable});
}

void* allocate_on_host(MemoryKind kind, std::size_t bytes, bool is_portable) {
  refuse_if_unsafe_for_captures();
  if (bytes == 0) return nullptr;
  void* start = nullptr;
  require(posix_memalign(&start, 256, bytes) == 0, cudaErrorMemoryAllocation);
  return add_host_memory(kind, start, bytes, is_portable);
}

void remove(const Allocation& allocation) {
  std::byte* start = allocation.start;
  if (allocation.kind == MemoryKind::imported) {
    --allocation.pages->shared_state().importers;
  } else if (allocation.pages) {
    enforce(allocation.pages->shared_state().importers == 0,
            "memory of GPU {} is freed while another process has it open", allocation.context->ordinal);
  }
  const bool is_from_heap = allocation.kind == MemoryKind::managed || allocation.kind == MemoryKind::pinned;
  allocations.erase(start);
  if (is_from_heap) std::free(start);
}

// It waits for the work of the memory's own context, and for no peer's.
void release(void* pointer, std::initializer_list<MemoryKind> kinds) {
  refuse_if_unsafe_for_captures();
  current_context();
  if (pointer == nullptr) return;
  const auto found = allocations.find(pointer);
  require(found != allocations.end() && std::ranges::count(kinds, found->second.kind) > 0,
          cudaErrorInvalidValue);
  synchronize(*found->second.context);
  remove(found->second);
}

}  // namespace

const Allocation* find_allocation(const void* pointer) {
  const auto next = allocations.upper_bound(pointer);
  if (next == allocations.begin()) return nullptr;
  const Allocation& allocation = std::prev(next)->second;
  return allocation.holds(pointer, 1) ? &allocation : nullptr;
}

}  // namespace virtual_gpus

using namespace virtual_gpus;

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return runtime_call([&] {
    refuse_if_unsafe_for_captures();
    *pointer = allocate_on_gpu(MemoryKind::device, current_context(), bytes);
  });
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  return runtime_call(
      [&] { *pointer = allocate_on_gpu(MemoryKind::pool, *find_stream(stream)->context, bytes); });
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return runtime_call([&] { *pointer = allocate_on_host(MemoryKind::managed, bytes, true); });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  // With unified addressing, it is always mapped and portable.
  return runtime_call([&] { *pointer = allocate_on_host(MemoryKind::pinned, bytes, true); });
}

cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return runtime_call([&] {
    refuse_if_unsafe_for_captures();
    require(find_allocation(pointer) == nullptr, cudaErrorHostMemoryAlreadyRegistered);
    add_host_memory(MemoryKind::registered, pointer, bytes, (flags & cudaHostRegisterPortable) != 0);
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* pointer, unsigned /*flags*/) {
  return runtime_call([&] {
    require(find_allocation(pointer) != nullptr && !is_device_address(pointer), cudaErrorInvalidValue);
    *on_device = pointer;
  });
}

cudaError_t cudaFree(void* pointer) {
  return runtime_call([&] { release(pointer, {MemoryKind::device, MemoryKind::pool, MemoryKind::managed}); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return runtime_call([&] { release(pointer, {MemoryKind::pinned}); });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return runtime_call([&] { release(pointer, {MemoryKind::registered}); });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return runtime_call([&] {
    *free = free_bytes_of(current_context().gpu);
    *total = gpu_memory_bytes;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return runtime_call([&] {
    *attributes = {};
    const Allocation* allocation = find_allocation(pointer);
    attributes->device = allocation == nullptr ? cudaInvalidDeviceId : allocation->context->ordinal;
    if (allocation == nullptr) return;
    const cudaMemoryType on_host =
        allocation->kind == MemoryKind::managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost;
    attributes->type = allocation->pages ? cudaMemoryTypeDevice : on_host;
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr pointer) {
  return driver_call([&] {
    const Allocation* allocation = find_allocation(std::bit_cast<const void*>(pointer));
    const bool is_managed = allocation != nullptr && allocation->kind == MemoryKind::managed;
    for (const CUpointer_attribute attribute : std::span(attributes, count)) {
      unsigned& value = *static_cast<unsigned*>(*values++) = 0;
      if (attribute == CU_POINTER_ATTRIBUTE_IS_MANAGED) value = is_managed ? 1 : 0;
      if (attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && allocation != nullptr)
        value = allocation->pages || is_managed ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    }
  });
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return runtime_call([&] {
    const Allocation* allocation = find_allocation(pointer);
    require(allocation != nullptr && allocation->kind == MemoryKind::device, cudaErrorInvalidValue);
    const IpcHandle contents{allocation->pages->place(), allocation->bytes, allocation->gpu};
    std::memcpy(handle->reserved, &contents, sizeof contents);
  });
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned /*flags*/) {
  return runtime_call([&] {
    refuse_if_unsafe_for_captures();
    IpcHandle contents{};
    std::memcpy(&contents, handle.reserved, sizeof contents);
    const Context& context = current_context();
    require(contents.place.process != getpid(), cudaErrorDeviceUninitialized);
    require(open_file(contents.place) >= 0, cudaErrorInvalidResourceHandle);
    require(machine().are_linked(context.gpu, contents.gpu), cudaErrorPeerAccessUnsupported);
    auto pages = std::make_unique<Pages>(contents.bytes, contents.place);
    require(pages->shared_state().is_allocated, cudaErrorInvalidResourceHandle);
    ++pages->shared_state().importers;
    std::byte* start = pages->data();
    *pointer = add({MemoryKind::imported, &context, contents.gpu, start, contents.bytes, std::move(pages)});
  });
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  return runtime_call([&] {
    const Allocation* allocation = find_allocation(pointer);
    enforce(allocation == nullptr || allocation->context == &current_context(),
            "another process's memory is closed in another context than the one that opened it");
    release(pointer, {MemoryKind::imported});
  });
}
