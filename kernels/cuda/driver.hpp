// The few calls of CUDA's driver API that have no counterpart in its runtime API. The driver is loaded when
// first needed, so that hyfft starts on machines that have none.
#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/shared_library.hpp"
#include "kernels/device/kernel.hpp"

/// A function of the driver, by the name that cuda.h gives it.
#define HYFFT_DRIVER(function) HYFFT_FIND(hyfft::cuda::driver(), function)

namespace hyfft::cuda {

const SharedLibrary& driver();
void check(CUresult status, const char* doing);

/// This thread's context, or null. Unlike `cudaSetDevice`, setting it back never makes a context on a GPU
/// that the process does not use, and never swaps the caller's own context for the primary one.
CUcontext current_context();
bool set_current_context(CUcontext context);

/// Nothing if the context has been destroyed, or its GPU reset. A later context may have the same handle, but
/// never the same id.
std::optional<unsigned long long> id_of(CUcontext context);

/// While it lives, this thread may allocate, free and wait for streams of its own although it, or another
/// thread, is capturing a graph. CUDA would otherwise refuse those calls and invalidate the capture.
class RelaxedCapture {
 public:
  RelaxedCapture() { exchange(); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { exchange(); }

 private:
  void exchange();

  CUstreamCaptureMode other_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Remembers the context that was current when it was made, for a destructor to work in.
class OwningContext {
 public:
  /// It does nothing if that context is gone: its handles went with it, and may be another's by now.
  template <class Work>
  void run(Work work) const {
    if (id_of(context_) != id_) return;
    const RelaxedCapture relaxed;
    CUcontext outer = current_context();
    set_current_context(context_);
    work();
    set_current_context(outer);
  }

 private:
  CUcontext context_ = current_context();
  std::optional<unsigned long long> id_ = id_of(context_);
};

/// Whether this thread's context is a live one on that GPU.
bool is_current_on(int ordinal);

/// The current context if it is on that GPU, else the GPU's primary one.
CUcontext context_for(int ordinal);

/// Lets the current context's kernels touch the memory of `peer`. False if the hardware cannot.
bool enable_peer_access(CUcontext peer);

/// The shape of a launch. The size of a cluster is also in the kernel's code.
struct Grid {
  unsigned blocks = 0;
  unsigned threads = 0;
  unsigned shared_bytes = 0;
  unsigned cluster_blocks = 1;
};

/// A kernel of one argument, loaded from machine code into the current context.
class Module {
 public:
  Module(const std::string& code, const char* name, const Grid& grid);

  /// Whether the context's multiprocessors can hold a cluster.
  [[nodiscard]] bool fits() const;

  /// A kernel that may start early must itself wait for the one before it in the stream.
  void launch(LaunchTarget target, void* argument, bool may_start_early) const;

 private:
  std::unique_ptr<CUmod_st, std::function<void(CUmodule)>> module_;
  CUfunction function_ = nullptr;
  Grid grid_;
};

}  // namespace hyfft::cuda
