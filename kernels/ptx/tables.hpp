// Tables that the host fills while it writes a kernel, and of which the GPU gets a copy.
#pragma once

#include <complex>
#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "kernels/ptx/memory.hpp"

namespace hyfft::ptx {

class Tables {
 public:
  /// `address` is that of two parameters, both of which point to the GPU's copy.
  explicit Tables(Pointer address) : address_(std::move(address)) {}

  [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }

  /// `fill` is called only for a new name. Its numbers are rounded to the function's precision.
  Pointer add(const std::string& name, const std::function<std::vector<std::complex<double>>()>& fill);

  /// The same place in a table, by an address that the assembler takes for another. It would merge two loads
  /// from one address however far apart they are, and spill the value if registers run short in between.
  [[nodiscard]] Pointer alias(const Pointer& place) const;

  /// Entry `index`, or the nearest one if there is none. It loads nothing if the bounds of the index decide
  /// it, or if a division does.
  Integer look_up(std::span<const Index> entries, const Integer& index);

 private:
  void append(const std::string& name, std::span<const std::byte> table);
  [[nodiscard]] Pointer find(const std::string& name) const;

  Pointer address_;
  std::vector<std::byte> bytes_;
  std::map<std::string, Index> offsets_;
};

/// Entry `index` of a table of complex numbers.
Complex load_entry(const Pointer& table, const Integer& index, const Predicate& condition = true);

}  // namespace hyfft::ptx
