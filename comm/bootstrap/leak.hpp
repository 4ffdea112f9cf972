// Leaks an object on purpose. After a failure, memory that MPI may still touch must not be reused.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

// Null, unless the program has LeakSanitizer.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] void __lsan_ignore_object(const void* object);

namespace hyfft {

/// Empties a smart pointer and never frees what it had.
template <class Pointer>
void leak(Pointer& owner) noexcept {
  alignas(Pointer) std::byte never_destroyed[sizeof(Pointer)];
  const void* object = (new (never_destroyed) Pointer(std::move(owner)))->get();
  if (object != nullptr && __lsan_ignore_object != nullptr) __lsan_ignore_object(object);
}

}  // namespace hyfft
