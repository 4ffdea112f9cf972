#include "comm/transport/nccl_library.hpp"

#include "base/fail.hpp"
#include "base/shared_library.hpp"

namespace hyfft {

const Nccl& Nccl::get() {
  static const Nccl nccl;
  return nccl;
}

void Nccl::check(Status status, const char* doing) const {
  if (status == 0) return;
  fail("NCCL failed while {}: {} ({}); NCCL_DEBUG=WARN may say more, and HYFFT_EXCHANGE=auto does without it",
       doing, error_string(status), last_error(nullptr));
}

Nccl::Nccl() {
  const cuda::SharedLibrary library("libnccl.so.2");
  const auto find = [&]<class Function>(Function*& entry, const char* name) {
    entry = library.find<Function>(name);
  };
  find(get_unique_id, "ncclGetUniqueId");
  find(init_rank, "ncclCommInitRank");
  find(destroy, "ncclCommDestroy");
  find(abort, "ncclCommAbort");
  find(get_async_error, "ncclCommGetAsyncError");
  find(send, "ncclSend");
  find(receive, "ncclRecv");
  find(all_reduce, "ncclAllReduce");
  find(group_start, "ncclGroupStart");
  find(group_end, "ncclGroupEnd");
  find(error_string, "ncclGetErrorString");
  find(last_error, "ncclGetLastError");
}

}  // namespace hyfft
