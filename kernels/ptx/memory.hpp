// Addresses in a kernel, and loads and stores through them.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/ptx/real.hpp"

namespace hyfft::ptx {

enum class Space {
  parameter,
  shared,
  shared_constant,  ///< shared memory that is no longer written
  global,
  streamed,  ///< global memory that the L2 cache may evict first
  constant,  ///< global memory that no kernel writes
};

struct Pointer {
  Space space = Space::global;
  Operand base{};
  Integer offset{};  ///< in bytes

  friend Pointer operator+(Pointer pointer, const Integer& bytes) {
    pointer.offset += bytes;
    return pointer;
  }

  /// The product may be beyond 32 bits.
  [[nodiscard]] Pointer advanced(const Integer& count, const Integer& stride) const;
  /// The base and the immediate offset that an instruction takes.
  [[nodiscard]] Operands address() const;
  /// The whole address.
  [[nodiscard]] Operand operand() const;
};

Pointer parameter_at(const Integer& offset);
Pointer shared_at(const Integer& offset);

constexpr Index bytes_of(Type type) { return type == Type::b32 || type == Type::f32 ? 4 : 8; }

/// One, two or four neighbouring values of up to 16 bytes together, which must be aligned. Threads for which
/// the condition fails get zeros.
Operands load(const Pointer& from, Type type, int count = 1, const Predicate& condition = true);
void store(const Pointer& to, Type type, const Operands& values, const Predicate& condition = true);

Pointer load_pointer(const Pointer& from, Space space);
/// The caller knows its bounds.
Integer load_integer(const Pointer& from, Index low, Index high);
std::vector<Real> load_reals(const Pointer& from, int count, const Predicate& condition = true);

/// An element has one real or two.
Complex load_element(const Pointer& from, int reals, const Predicate& condition = true);
void store_element(const Pointer& to, int reals, const Complex& value, const Predicate& condition = true);

/// Brings a line into the L2 cache.
void prefetch(const Pointer& from, const Predicate& condition);

}  // namespace hyfft::ptx
