// Throws an Error with a formatted message, and names devices and element types for such messages.
#pragma once

#include <fmt/format.h>

#include <array>
#include <hyfft/types.hpp>
#include <string>
#include <utility>

namespace hyfft {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

inline std::string name_of(Device device) {
  return device.kind == Device::Kind::host ? "host" : fmt::format("GPU {}", device.ordinal);
}

inline std::string name_of(detail::Element element) {
  constexpr std::array names{"float", "double", "complex float", "complex double"};
  return names.at(static_cast<std::size_t>(element));
}

}  // namespace hyfft
