#include "bindings/cufft/transform.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>

#include "bindings/cufft/messages.hpp"

namespace hyfft::cufft {
namespace {

using detail::Element;

constexpr std::array types{
    Type{CUFFT_C2C, "C2C", true, std::nullopt},        Type{CUFFT_R2C, "R2C", true, Direction::forward},
    Type{CUFFT_C2R, "C2R", true, Direction::backward}, Type{CUFFT_Z2Z, "Z2Z", false, std::nullopt},
    Type{CUFFT_D2Z, "D2Z", false, Direction::forward}, Type{CUFFT_Z2D, "Z2D", false, Direction::backward}};

Element spectrum_element(const Type& type) {
  return type.is_single ? Element::complex32 : Element::complex64;
}

Element field_element(const Type& type) {
  if (!type.is_real()) return spectrum_element(type);
  return type.is_single ? Element::real32 : Element::real64;
}

}  // namespace

std::optional<Type> Type::of(std::optional<cufftType> type) {
  const auto* found = std::ranges::find_if(types, [&](const Type& known) { return known.code == type; });
  return found == types.end() ? std::nullopt : std::optional(*found);
}

std::optional<Direction> Type::direction(int sign) const {
  if (is_real()) return only_direction;
  if (sign != CUFFT_FORWARD && sign != CUFFT_INVERSE) return std::nullopt;
  return sign == CUFFT_FORWARD ? Direction::forward : Direction::backward;
}

Index3 Type::spectrum_size(const Index3& size) const {
  return {size[0], size[1], is_real() ? size[2] / 2 + 1 : size[2]};
}

Index3 Type::padded(const Index3& extents) const {
  return {extents[0], extents[1], is_real() ? 2 * (extents[2] / 2 + 1) : extents[2]};
}

Device current_device() {
  int ordinal = 0;
  if (const cudaError_t status = cudaGetDevice(&ordinal); status != cudaSuccess)
    throw Refusal(CUFFT_SETUP_FAILED, "hyfft's CUDA runtime finds no GPU: {}", cudaGetErrorString(status));
  return Device::cuda(ordinal);
}

Transform::Transform(const Context& context, const Type& type, const Problem& problem, const Options& options)
    : Plan(context, field_element(type), spectrum_element(type), problem, options) {}

void Transform::run(Direction direction, void* input, void* output, Stream stream) {
  const detail::Pointers streams{.count = 1, .lone = stream};
  Plan::run(direction, {.count = 1, .lone = input}, {.count = 1, .lone = output}, &streams);
}

}  // namespace hyfft::cufft
