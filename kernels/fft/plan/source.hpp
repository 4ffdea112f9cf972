// Writes the source code that NVRTC compiles for one launch.
#pragma once

#include <span>
#include <string>

#include "kernels/fft/device/kernel_config.hpp"

namespace hyfft::fft {

struct SourceFile {
  const char* path;
  const char* text;
};

/// The files that `write_source` includes. The build copies them into the library.
std::span<const SourceFile> embedded_files();

/// The kernel in it is called `hyfft_pass`.
std::string write_source(std::span<const KernelConfig> configs);

}  // namespace hyfft::fft
