// Turns the CUDA runtime's status codes into Errors.
#pragma once

#include <cuda_runtime_api.h>

#include <hyfft/types.hpp>
#include <string>

namespace hyfft::cuda {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // reported here, so the caller's next check must not find it again
  throw Error(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
}

inline void check_ipc(cudaError_t status) {
  check(status, "sharing a GPU between processes (HYFFT_IPC_RANKS=1 does without that)");
}

inline bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "looking at the caller's stream");
  if (status == cudaStreamCaptureStatusInvalidated)
    throw Error("the stream's capture of a CUDA graph has been invalidated by an earlier error; end it");
  return status == cudaStreamCaptureStatusActive;
}

}  // namespace hyfft::cuda
