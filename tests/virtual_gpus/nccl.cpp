// NCCL's communicators and groups. A group becomes one kernel for each communicator, which is enqueued or
// captured when the group ends, and blocks its stream until all of its messages have moved.
#include "tests/virtual_gpus/nccl.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "tests/virtual_gpus/handles.hpp"
#include "tests/virtual_gpus/nccl_channels.hpp"
#include "tests/virtual_gpus/streams.hpp"

namespace virtual_gpus {
namespace {

/// The ranks of one communicator that are in this process. NCCL closes them all when the last is closed.
struct LocalRanks {
  int open = 0;
  std::vector<TaskPointer> last_kernels;
  std::shared_ptr<int> held_by_graphs = std::make_shared<int>();
};

struct Communicator {
  const Context* context;
  NcclChannels channels;
  std::shared_ptr<LocalRanks> local_ranks;
  bool is_aborted = false;
  bool is_running_kernel = false;
  TaskPointer last_kernel{};  // of those that were not captured
};

using Communicators = Handles<NcclHandle, Communicator>;

std::shared_ptr<Communicator> find_communicator(NcclHandle handle) try {
  return Communicators::get().at(handle);
} catch (const Refusal&) {
  report_violation("NCCL is given a communicator that it has freed");
}

/// A send has no `to`, and a receive no `from`. An allreduce has both.
struct Message {
  int peer;
  const void* from;
  void* to;
  std::size_t bytes;
  bool has_begun = false;

  bool advance(NcclChannels& channels) {
    if (to == nullptr) return channels.send(peer, from, bytes, has_begun);
    if (from == nullptr) return channels.receive(peer, to, bytes);
    return channels.find_maxima(from, to, bytes, has_begun);
  }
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
    const std::pair way(message->to == nullptr, message->peer);
    if (!blocked.contains(way) && message->advance(channels)) {
      message = messages.erase(message);
    } else {
      blocked.insert(way);
      ++message;
    }
  }
}

Work move_messages(const Kernel& kernel) {
  const auto held = kernel.stream->capture ? kernel.communicator->local_ranks->held_by_graphs : nullptr;
  return [communicator = kernel.communicator, messages = kernel.messages, held, has_begun = false]() mutable {
    if (communicator->is_aborted) return true;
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

NcclStatus post(const Message& message, NcclHandle handle, cudaStream_t stream_handle) {
  return nccl_call([&] {
    const auto communicator = find_communicator(handle);
    const auto stream = find_stream(stream_handle);
    require(message.peer < communicator->channels.ranks(), cudaErrorInvalidValue);
    if (message.bytes == 0) return;
    const Allocation* allocation = find_allocation(message.to == nullptr ? message.from : message.to);
    enforce(stream->context == communicator->context && allocation != nullptr &&
                (allocation->context == communicator->context || allocation->is_portable),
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
    const auto communicator = find_communicator(handle);
    Communicators::get().remove(handle);
    communicator->is_aborted = aborts;
    LocalRanks& local = *communicator->local_ranks;
    local.last_kernels.push_back(communicator->last_kernel);
    if (--local.open > 0) return;
    for (const TaskPointer& kernel : local.last_kernels) synchronize(kernel);
    enforce(aborts || local.held_by_graphs.use_count() == 1,
            "ncclCommDestroy waits for ever for a graph that has captured the communicator");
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
    static auto& all_local_ranks = *new std::map<std::array<char, sizeof id>, std::shared_ptr<LocalRanks>>;
    auto& local = all_local_ranks.try_emplace(id.bytes, std::make_shared<LocalRanks>()).first->second;
    ++local->open;
    const Context& context = current_context();
    group.starting.push_back(
        std::make_shared<Communicator>(Communicator{&context, {place, ranks, rank, context.gpu}, local}));
    *handle = Communicators::get().add(group.starting.back());
  });
}

NcclStatus ncclCommDestroy(NcclHandle handle) { return close(handle, false); }
NcclStatus ncclCommAbort(NcclHandle handle) { return close(handle, true); }

NcclStatus ncclCommGetAsyncError(NcclHandle handle, NcclStatus* status) {
  return nccl_call([&] {
    find_communicator(handle);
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
  if (type != 0 || peer < 0) return NcclStatus::invalid_argument;
  return post({peer, data, nullptr, bytes}, handle, stream);
}

NcclStatus ncclRecv(void* data, std::size_t bytes, int type, int peer, NcclHandle handle,
                    cudaStream_t stream) {
  if (type != 0 || peer < 0) return NcclStatus::invalid_argument;
  return post({peer, nullptr, data, bytes}, handle, stream);
}

NcclStatus ncclAllReduce(const void* from, void* to, std::size_t count, int type, int operation,
                         NcclHandle handle, cudaStream_t stream) {
  constexpr int all_ranks = -1;
  if (type != 2 || operation != 2 || count > NcclChannels::Values().size())
    return NcclStatus::invalid_argument;
  return post({all_ranks, from, to, count * sizeof(int)}, handle, stream);
}

const char* ncclGetErrorString(NcclStatus status) {
  return status == NcclStatus::cuda_error ? "an error of CUDA's" : "invalid usage";
}

const char* ncclGetLastError(NcclHandle /*handle*/) { return "on virtual GPUs"; }

}  // namespace virtual_gpus
