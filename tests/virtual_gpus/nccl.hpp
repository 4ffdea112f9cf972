// The part of NCCL's interface that the virtual GPUs have. It is declared here, so that they build without
// NCCL.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>

namespace virtual_gpus {

enum class NcclStatus { success = 0, cuda_error = 1, invalid_argument = 4, invalid_usage = 5 };
using NcclHandle = struct OpaqueNcclHandle*;
struct NcclId {
  std::array<char, 128> bytes;
};

// NOLINTBEGIN(readability-identifier-naming): NCCL's names
extern "C" {
NcclStatus ncclGetUniqueId(NcclId* id);
NcclStatus ncclCommInitRank(NcclHandle* handle, int ranks, NcclId id, int rank);
NcclStatus ncclCommDestroy(NcclHandle handle);
NcclStatus ncclCommAbort(NcclHandle handle);
NcclStatus ncclCommGetAsyncError(NcclHandle handle, NcclStatus* status);
NcclStatus ncclGroupStart();
NcclStatus ncclGroupEnd();
/// Only `ncclChar`, which is 0, is taken as the type.
NcclStatus ncclSend(const void* data, std::size_t bytes, int type, int peer, NcclHandle handle,
                    cudaStream_t stream);
NcclStatus ncclRecv(void* data, std::size_t bytes, int type, int peer, NcclHandle handle,
                    cudaStream_t stream);
/// Only the `ncclMax` of a few `ncclInt32`, which are both 2, is taken.
NcclStatus ncclAllReduce(const void* from, void* to, std::size_t count, int type, int operation,
                         NcclHandle handle, cudaStream_t stream);
const char* ncclGetErrorString(NcclStatus status);
const char* ncclGetLastError(NcclHandle handle);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace virtual_gpus
