#include "kernels/fft/plan/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>

namespace hyfft::fft {

std::span<const SourceFile> embedded_files() {
  static constexpr SourceFile files[] = {
#include "embedded_files.inc"
  };
  return files;
}

std::string write_source(std::span<const KernelConfig> configs) {
  std::string list;
  for (const KernelConfig& config : configs)
    list += fmt::format("{{{}}},",
                        fmt::join(std::bit_cast<std::array<int, sizeof config / sizeof(int)>>(config), ","));
  return fmt::format(
      "#define HYFFT_REAL {}\n#define HYFFT_CONFIGS {}\n#include \"kernels/fft/device/entry.cuh\"\n",
      configs[0].real_bytes == 4 ? "float" : "double", list);
}

}  // namespace hyfft::fft
