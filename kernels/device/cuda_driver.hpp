// The few calls of CUDA's driver that have no likeness in its runtime. The driver is loaded when first
// needed, so that hyfft starts on machines that have none.
#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <string>

namespace hyfft::cuda {

/// This thread's context, or null. Unlike `cudaSetDevice`, setting it back never makes a context on a GPU
/// that the process does not use, and never swaps the caller's own context for the primary one.
CUcontext current_context();
bool set_current_context(CUcontext context);

/// Remembers the context that was current when it was made, for a destructor to work in.
class Home {
 public:
  template <class Work>
  void run(Work work) const {
    CUcontext outer = current_context();
    set_current_context(context_);
    work();
    set_current_context(outer);
  }

 private:
  CUcontext context_ = current_context();
};

/// The current context if it is on that GPU, else the GPU's primary one.
CUcontext context_for(int ordinal);

/// Lets the current context's kernels touch the memory of `peer`. False if the hardware cannot.
bool enable_peer_access(CUcontext peer);

/// A kernel of one argument, loaded from machine code into the current context.
class Module {
 public:
  Module(const std::string& code, const char* name, int shared_bytes);

  /// A kernel that may start early must itself wait for the one before it in the stream.
  void launch(unsigned blocks, unsigned threads, CUstream stream, void* argument, bool may_start_early) const;

 private:
  std::unique_ptr<CUmod_st, std::function<void(CUmodule)>> module_;
  CUfunction function_ = nullptr;
  int shared_bytes_;
};

}  // namespace hyfft::cuda
