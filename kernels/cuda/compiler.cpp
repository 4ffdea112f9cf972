#include "kernels/cuda/compiler.hpp"

#include <cuda.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <map>
#include <mutex>
#include <vector>

#include "base/disk_cache.hpp"
#include "base/fail.hpp"
#include "base/shared_library.hpp"
#include "kernels/cuda/signal_handlers.hpp"

namespace hyfft::cuda {
namespace {

const SharedLibrary& nvrtc() {
  static const SharedLibrary library(fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000));
  return library;
}

#define HYFFT_NVRTC(function) HYFFT_FIND(nvrtc(), function)

void check_nvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) fail("NVRTC failed: {}", HYFFT_NVRTC(nvrtcGetErrorString)(status));
}

std::string run_nvrtc(const std::string& source, const std::vector<const char*>& options) {
  const KeepSignalHandlers handlers(reinterpret_cast<const void*>(HYFFT_NVRTC(nvrtcCompileProgram)));
  nvrtcProgram program = nullptr;
  check_nvrtc(
      HYFFT_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "hyfft_pass.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            HYFFT_NVRTC(nvrtcDestroyProgram));
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    check_nvrtc(get_size(program, &size));
    std::string bytes(size, '\0');
    check_nvrtc(get(program, bytes.data()));
    return bytes;
  };
  if (HYFFT_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data()) !=
      NVRTC_SUCCESS) {
    fail("NVRTC failed: {}",
         fetch(HYFFT_NVRTC(nvrtcGetProgramLogSize), HYFFT_NVRTC(nvrtcGetProgramLog)).c_str());
  }
  return fetch(HYFFT_NVRTC(nvrtcGetCUBINSize), HYFFT_NVRTC(nvrtcGetCUBIN));
}

std::string read_or_compile(const std::string& source, const std::vector<const char*>& options,
                            const KernelChoice& choice) {
  if (choice.cache_folder.empty()) return run_nvrtc(source, options);
  int major = 0;
  int minor = 0;
  check_nvrtc(HYFFT_NVRTC(nvrtcVersion)(&major, &minor));
  const std::string key = fmt::format("NVRTC {}.{} {}\n{}", major, minor, fmt::join(options, " "), source);
  if (std::optional<std::string> found = cache::read(choice.cache_folder, key)) return *found;

  std::string code = run_nvrtc(source, options);
  try {
    cache::write(choice.cache_folder, key, code);
  } catch (const Error& error) {
    choice.warn(error.what());
  }
  return code;
}

}  // namespace

std::shared_ptr<const Code> compile(const std::string& source, int architecture, const KernelChoice& choice) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<const Code>> in_use;
  const std::string target = fmt::format("-arch=sm_{}", architecture);
  const std::scoped_lock lock(mutex);
  std::erase_if(in_use, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Code>& entry = in_use[target + source];
  std::shared_ptr<const Code> code = entry.lock();
  if (!code) {
    entry = code = std::make_shared<const Code>(std::async(std::launch::async, [=] {
      std::vector options{target.c_str()};
      // NVRTC parses one source at a time, most of which is its own header. That can be cut short from
      // CUDA 12.4 on.
      if (CUDA_VERSION >= 13000) options.push_back("-minimal");
      return read_or_compile(source, options, choice);
    }));
  }
  return code;
}

}  // namespace hyfft::cuda
