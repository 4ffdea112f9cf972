// hyfft's plan for one of cuFFT's six types.
#pragma once

#include <hyfft/hyfft.hpp>
#include <optional>

#include "bindings/cufft/shape.hpp"

namespace hyfft::cufft {

using detail::Direction;

struct Type {
  /// Nothing for any value but the six.
  static std::optional<Type> of(std::optional<cufftType> type);

  [[nodiscard]] bool is_real() const { return only_direction.has_value(); }
  [[nodiscard]] Index complex_bytes() const { return is_single ? 8 : 16; }
  [[nodiscard]] Index field_bytes() const { return complex_bytes() / (is_real() ? 2 : 1); }

  /// Nothing if a complex transform is given neither of cuFFT's two signs.
  [[nodiscard]] std::optional<Direction> direction(int sign) const;

  [[nodiscard]] Index3 spectrum_size(const Index3& size) const;

  /// The extents of an array whose real rows are padded to hold their modes.
  [[nodiscard]] Index3 padded(const Index3& extents) const;

  cufftType code;
  const char* name;
  bool is_single;
  std::optional<Direction> only_direction;
};

inline Index3 size_of(const Lengths& lengths) { return {lengths[0], lengths[1], lengths[2]}; }

/// The strides of an array of these extents in C order, whose neighbours in a row lie `step` apart.
inline Index3 strides_of(const Index3& extents, Index step = 1) {
  return {extents[1] * extents[2] * step, extents[2] * step, step};
}

/// The GPU on which cuFFT would make a plan.
Device current_device();

class Transform : public detail::Plan {
 public:
  /// Collective. The problem has one layout on each side.
  Transform(const Context& context, const Type& type, const Problem& problem, const Options& options = {});

  void run(Direction direction, void* input, void* output, Stream stream);
};

}  // namespace hyfft::cufft
