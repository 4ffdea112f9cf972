// The hash that names and checks the files in HYFFT_CACHE_DIR.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace hyfft {

/// FNV-1a in sixteen hexadecimal digits, the same with every compiler and release.
inline std::string digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char letter : text) hash = (hash ^ letter) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

}  // namespace hyfft
