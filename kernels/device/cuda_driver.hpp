// The few calls of CUDA's driver that have no likeness in its runtime. The driver is loaded when first
// needed, so that hyfft starts on machines that have none.
#pragma once

#include <cuda.h>

namespace hyfft::cuda {

/// This thread's context, or null. Unlike `cudaSetDevice`, setting it back never makes a context on a GPU
/// that the process does not use, and never swaps the caller's own context for the primary one.
CUcontext current_context();
bool set_current_context(CUcontext context);

/// The current context if it is on that GPU, else the GPU's primary one.
CUcontext context_for(int ordinal);

/// Lets the current context's kernels touch the memory of `peer`. False if the hardware cannot.
bool enable_peer_access(CUcontext peer);

}  // namespace hyfft::cuda
