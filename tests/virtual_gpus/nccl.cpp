// NCCL's communicators and groups. A group becomes one kernel for each communicator, which is enqueued or
// captured when the group ends, and blocks its stream until all of its messages have moved.
#include "tests/virtual_gpus/nccl.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "tests/virtual_gpus/handles.hpp"
#include "tests/virtual_gpus/nccl_channels.hpp"
#include "tests/virtual_gpus/streams.hpp"

namespace virtual_gpus {
namespace {

struct Communicator {
  const Context* context;
  NcclChannels channels;
  bool is_closed = false;
  bool is_aborted = false;
  bool is_running_kernel = false;
  TaskPointer last_kernel{};  // of those that were not captured
};

using Communicators = Handles<NcclHandle, Communicator>;

struct Message {
  bool is_sent;
  int peer;
  void* data;
  std::size_t bytes;
  bool has_begun = false;
};

struct Kernel {
  std::shared_ptr<Communicator> communicator;
  std::shared_ptr<Stream> stream;
  std::vector<Message> messages{};
};

struct Group {
  int depth = 0;
  std::vector<std::shared_ptr<Communicator>> starting;
  std::vector<Kernel> kernels;
};

thread_local Group group;

/// Between two ranks, messages match in order.
void advance(NcclChannels& channels, std::vector<Message>& messages) {
  std::set<std::pair<bool, int>> blocked;
  for (auto message = messages.begin(); message != messages.end();) {
    auto& [is_sent, peer, data, bytes, has_begun] = *message;
    if (!blocked.contains({is_sent, peer}) &&
        (is_sent ? channels.send(peer, data, bytes, has_begun) : channels.receive(peer, data, bytes))) {
      message = messages.erase(message);
    } else {
      blocked.emplace(is_sent, peer);
      ++message;
    }
  }
}

Work move_messages(const Kernel& kernel) {
  return [communicator = kernel.communicator, messages = kernel.messages, has_begun = false]() mutable {
    if (communicator->is_aborted) return true;
    enforce(!communicator->is_closed, "NCCL's kernel runs after its communicator was destroyed");
    enforce(std::exchange(has_begun, true) || !communicator->is_running_kernel,
            "two kernels of one NCCL communicator run at the same time");
    advance(communicator->channels, messages);
    communicator->is_running_kernel = !messages.empty();
    return messages.empty();
  };
}

void end_group() {
  const auto [depth, starting, kernels] = std::exchange(group, {});
  require(starting.empty() || kernels.empty(), cudaErrorIllegalState);
  for (const auto& communicator : starting) {
    wait_until([&] { return communicator->channels.is_complete(); });
    require(!communicator->channels.shares_gpu(), cudaErrorIllegalState);
  }
  for (const Kernel& kernel : kernels) {
    Communicator& communicator = *kernel.communicator;
    enqueue(*kernel.stream, {communicator.context, "NCCL's kernel", move_messages(kernel)},
            communicator.last_kernel);
    if (!kernel.stream->capture) communicator.last_kernel = kernel.stream->last;
  }
}

/// A call outside a group is a group of its own.
NcclStatus nccl_call(const std::function<void()>& body) {
  switch (driver_call([&] {
    body();
    if (group.depth == 0) end_group();
  })) {
    case CUDA_SUCCESS: return NcclStatus::success;
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_HANDLE: return NcclStatus::invalid_argument;
    case CUDA_ERROR_ILLEGAL_STATE: return NcclStatus::invalid_usage;
    default: return NcclStatus::cuda_error;
  }
}

NcclStatus post(const Message& message, int type, NcclHandle handle, cudaStream_t stream_handle) {
  return nccl_call([&] {
    const auto communicator = Communicators::get().at(handle);
    const auto stream = find_stream(stream_handle);
    require(type == 0 && message.peer >= 0 && message.peer < communicator->channels.ranks(),
            cudaErrorInvalidValue);
    if (message.bytes == 0) return;
    const Allocation* allocation = find_allocation(message.data);
    enforce(stream->context == communicator->context && allocation != nullptr &&
                allocation->context == communicator->context,
            "NCCL's rank on GPU {} is given a stream or memory that is not that GPU's",
            communicator->context->ordinal);
    auto kernel = std::ranges::find(group.kernels, communicator, &Kernel::communicator);
    if (kernel == group.kernels.end()) kernel = group.kernels.insert(kernel, {communicator, stream});
    require(kernel->stream == stream, cudaErrorIllegalState);
    kernel->messages.push_back(message);
  });
}

NcclStatus close(NcclHandle handle, bool aborts) {
  return nccl_call([&] {
    const auto communicator = Communicators::get().at(handle);
    communicator->is_aborted = aborts;
    synchronize(communicator->last_kernel);
    communicator->is_closed = true;
    Communicators::get().remove(handle);
  });
}

}  // namespace

NcclStatus ncclGetUniqueId(NcclId* id) {
  return nccl_call([&] {
    const FilePlace place = NcclChannels::create();
    std::memcpy(id->bytes.data(), &place, sizeof place);
  });
}

NcclStatus ncclCommInitRank(NcclHandle* handle, int ranks, NcclId id, int rank) {
  return nccl_call([&] {
    FilePlace place{};
    std::memcpy(&place, id.bytes.data(), sizeof place);
    const Context& context = current_context();
    group.starting.push_back(
        std::make_shared<Communicator>(Communicator{&context, {place, ranks, rank, context.gpu}}));
    *handle = Communicators::get().add(group.starting.back());
  });
}

NcclStatus ncclCommDestroy(NcclHandle handle) { return close(handle, false); }
NcclStatus ncclCommAbort(NcclHandle handle) { return close(handle, true); }

NcclStatus ncclCommGetAsyncError(NcclHandle handle, NcclStatus* status) {
  return nccl_call([&] {
    std::ignore = Communicators::get().at(handle);
    *status = NcclStatus::success;
  });
}

NcclStatus ncclGroupStart() {
  return nccl_call([] { ++group.depth; });
}

NcclStatus ncclGroupEnd() {
  return nccl_call([] {
    require(group.depth > 0, cudaErrorIllegalState);
    --group.depth;
    current_context();  // NCCL sets the current GPU back, which opens it
  });
}

NcclStatus ncclSend(const void* data, std::size_t bytes, int type, int peer, NcclHandle handle,
                    cudaStream_t stream) {
  return post({true, peer, const_cast<void*>(data), bytes}, type, handle, stream);
}

NcclStatus ncclRecv(void* data, std::size_t bytes, int type, int peer, NcclHandle handle,
                    cudaStream_t stream) {
  return post({false, peer, data, bytes}, type, handle, stream);
}

const char* ncclGetErrorString(NcclStatus status) {
  return status == NcclStatus::cuda_error ? "an error of CUDA's" : "invalid usage";
}

const char* ncclGetLastError(NcclHandle /*handle*/) { return "on virtual GPUs"; }

}  // namespace virtual_gpus
