// The allocations that CUDA knows of.
#pragma once

#include <cstddef>
#include <memory>

#include "tests/virtual_gpus/contexts.hpp"
#include "tests/virtual_gpus/pages.hpp"

namespace virtual_gpus {

enum class MemoryKind { device, pool, imported, managed, pinned, registered };

struct Allocation {
  MemoryKind kind;
  const Context* context;  ///< in which it was allocated, imported or registered
  Gpu gpu;                 ///< on which it lies, if it has pages
  std::byte* start;
  std::size_t bytes;
  std::unique_ptr<Pages> pages{};  ///< none if the host may touch it
  bool is_portable = false;        ///< whether host memory is pinned for all contexts

  [[nodiscard]] bool holds(const void* pointer, std::size_t count) const {
    return pointer >= start && static_cast<const std::byte*>(pointer) + count <= start + bytes;
  }
};

/// Null for pageable memory, and for a device address that is not allocated.
const Allocation* find_allocation(const void* pointer);

}  // namespace virtual_gpus
