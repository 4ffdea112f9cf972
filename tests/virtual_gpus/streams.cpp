#include "tests/virtual_gpus/streams.hpp"

#include <atomic>
#include <map>
#include <thread>

#include "tests/virtual_gpus/captures.hpp"
#include "tests/virtual_gpus/handles.hpp"
#include "tests/virtual_gpus/immortal.hpp"

namespace virtual_gpus {
namespace {

using Streams = Handles<cudaStream_t, Stream>;

struct DefaultStreams {
  std::shared_ptr<Stream> legacy;
  std::map<std::thread::id, std::shared_ptr<Stream>> per_thread;
  std::vector<TaskPointer> since_legacy;  // what blocking streams have enqueued since the legacy stream did
};

DefaultStreams& default_streams_of(Context& context) {
  static auto& all = make_immortal<std::map<const Context*, DefaultStreams>>();
  DefaultStreams& streams = all[&context];
  if (!streams.legacy) streams.legacy = std::make_shared<Stream>(Stream{&context, Stream::Kind::legacy});
  return streams;
}

/// The task after which the stream is idle.
TaskPointer end_of(Stream& stream) {
  refuse_if_capturing(stream);
  refuse_if_unsafe_for_captures();
  if (stream.kind == Stream::Kind::legacy) enqueue(stream, {stream.context, "the end of a stream"});
  return stream.last;
}

// It has a thread of its own, since it may take long.
Work run_on_thread(cudaHostFn_t function, void* data) {
  return [function, data, is_done = std::shared_ptr<std::atomic<bool>>()]() mutable {
    if (!is_done) {
      is_done = std::make_shared<std::atomic<bool>>();
      std::thread([function, data, is_done] {
        function(data);
        *is_done = true;
      }).detach();
    }
    return is_done->load();
  };
}

}  // namespace

std::shared_ptr<Stream> find_stream(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return default_streams_of(current_context()).legacy;
  if (handle != cudaStreamPerThread) return Streams::get().at(handle);
  auto& stream = default_streams_of(current_context()).per_thread[std::this_thread::get_id()];
  if (!stream) stream = std::make_shared<Stream>(Stream{&current_context(), Stream::Kind::blocking});
  return stream;
}

std::shared_ptr<Stream> find_stream_for_launch(cudaStream_t handle) {
  auto stream = find_stream(handle);
  require(stream->context == &current_context(), cudaErrorInvalidResourceHandle);
  return stream;
}

void enqueue(Stream& stream, Operation operation, const TaskPointer& also_after) {
  if (stream.capture) {
    capture_node(stream, {std::move(operation)});
    return;
  }
  DefaultStreams& defaults = default_streams_of(*stream.context);
  std::vector<TaskPointer> predecessors{stream.last, also_after};
  if (stream.kind == Stream::Kind::blocking) predecessors.push_back(defaults.legacy->last);
  if (stream.kind == Stream::Kind::legacy) {
    refuse_legacy_stream_during_captures(*stream.context);
    for (TaskPointer& task : std::exchange(defaults.since_legacy, {}))
      predecessors.push_back(std::move(task));
  }
  if (stream.kind == Stream::Kind::blocking) std::erase(defaults.since_legacy, stream.last);
  stream.last = submit(std::move(operation), std::move(predecessors));
  if (stream.kind == Stream::Kind::blocking) defaults.since_legacy.push_back(stream.last);
}

}  // namespace virtual_gpus

using namespace virtual_gpus;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  return runtime_call([&] {
    const auto kind = flags == cudaStreamNonBlocking ? Stream::Kind::non_blocking : Stream::Kind::blocking;
    *handle = Streams::get().add(std::make_shared<Stream>(Stream{&current_context(), kind}));
  });
}

// A priority is only a hint.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* handle, unsigned flags, int /*priority*/) {
  return cudaStreamCreateWithFlags(handle, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  return runtime_call([&] {
    current_context();
    *lowest = 0;
    *highest = -5;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return runtime_call([&] { Streams::get().remove(handle); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return runtime_call([&] { synchronize(end_of(*find_stream(handle))); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return runtime_call([&] {
    const auto stream = find_stream(handle);
    enqueue(*stream, {stream->context, "a host function", run_on_thread(function, data)});
  });
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  return driver_call([&] { *context = handle_of(*find_stream(handle)->context); });
}
