// Keeps a loaded library from replacing the process's signal handlers.
#pragma once

namespace hyfft::cuda {

/// While it lives, the calls of `signal` that one shared library makes on this thread have no effect.
///
/// During a process's first compilation, NVRTC answers SIGINT and SIGTERM by ending the process with status
/// 4, and afterwards it puts the old handlers back without their flags and masks. It has no option against
/// this. Handlers belong to the whole process, so neither blocking the signals here nor restoring them later
/// helps.
class KeepSignalHandlers {
 public:
  /// `function` is the address of any function of the library.
  explicit KeepSignalHandlers(const void* function);
  KeepSignalHandlers(const KeepSignalHandlers&) = delete;
  KeepSignalHandlers& operator=(const KeepSignalHandlers&) = delete;
  ~KeepSignalHandlers();
};

}  // namespace hyfft::cuda
