#include "tests/virtual_gpus/events.hpp"

#include "tests/virtual_gpus/captures.hpp"
#include "tests/virtual_gpus/handles.hpp"
#include "tests/virtual_gpus/streams.hpp"

namespace virtual_gpus {
namespace {

using Events = Handles<cudaEvent_t, Event>;

/// For the host to query or wait for.
TaskPointer task_of(cudaEvent_t handle) {
  const auto event = find_event(handle);
  if (event->capture) refuse_and_invalidate(*event->capture, cudaErrorCapturedEvent);
  refuse_if_unsafe_for_captures();
  return event->task;
}

}  // namespace

std::shared_ptr<Event> find_event(cudaEvent_t handle) { return Events::get().at(handle); }

}  // namespace virtual_gpus

using namespace virtual_gpus;

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  return runtime_call([&] {
    const bool is_timed = (flags & cudaEventDisableTiming) == 0;
    *handle = Events::get().add(std::make_shared<Event>(Event{&current_context(), is_timed}));
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return runtime_call([&] { Events::get().remove(handle); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t handle, cudaStream_t stream_handle, unsigned flags) {
  return runtime_call([&] {
    const auto event = find_event(handle);
    const auto stream = find_stream(stream_handle);
    require(event->context == stream->context, cudaErrorInvalidResourceHandle);
    const Operation record{stream->context, "an event's record"};
    if (flags == cudaEventRecordExternal) {
      require(stream->capture != nullptr, cudaErrorIllegalState);
      capture_node(*stream, {.operation = record, .recorded = handle});
      return;
    }
    if (!stream->capture) {
      enqueue(*stream, record);
      event->task = stream->last;
    }
    event->capture = stream->capture;
    event->nodes = stream->last_nodes;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream) {
  return cudaEventRecordWithFlags(handle, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream_handle, cudaEvent_t handle, unsigned flags) {
  return runtime_call([&] {
    const auto event = find_event(handle);
    const auto stream = find_stream(stream_handle);
    const Operation wait{stream->context, "a wait for an event"};
    if (flags == cudaEventWaitExternal) {
      require(stream->capture != nullptr, cudaErrorIllegalState);
      capture_node(*stream, {.operation = wait, .awaited = handle});
    } else if (event->capture) {
      join_capture(stream, event->capture, event->nodes);
    } else if (stream->capture) {
      if (event->task) refuse_and_invalidate(*stream->capture, cudaErrorStreamCaptureIsolation);
    } else if (machine().ignored != Ignored::waits) {
      enqueue(*stream, wait, event->task);
    }
  });
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return runtime_call([&] { require(query(task_of(handle)), cudaErrorNotReady); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return runtime_call([&] { synchronize(task_of(handle)); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start_handle, cudaEvent_t end_handle) {
  return runtime_call([&] {
    const auto start = find_event(start_handle);
    const auto end = find_event(end_handle);
    require(start->context == end->context && start->is_timed && end->is_timed && start->task && end->task,
            cudaErrorInvalidResourceHandle);
    require(start->task->is_done && end->task->is_done, cudaErrorNotReady);
    *milliseconds = std::chrono::duration<float, std::milli>(end->task->end - start->task->end).count();
  });
}
