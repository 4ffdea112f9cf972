#include "tests/virtual_gpus/captures.hpp"

#include <algorithm>

#include "tests/virtual_gpus/immortal.hpp"
#include "tests/virtual_gpus/rules.hpp"

namespace virtual_gpus {
namespace {

auto& open_captures = make_immortal<std::vector<std::shared_ptr<Capture>>>();
thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

/// An open capture that has a stream of this context, and a blocking one if `only_blocking`.
Capture* find_capture_in(const Context& context, bool only_blocking) {
  for (const auto& capture : open_captures) {
    for (const auto& stream : capture->streams) {
      if (stream->context == &context && (!only_blocking || stream->kind == Stream::Kind::blocking))
        return capture.get();
    }
  }
  return nullptr;
}

/// Whether the first stream has waited for all that the forked ones have captured.
bool is_joined(const Capture& capture) {
  const auto graph = find_graph(capture.graph);
  std::vector<bool> is_awaited(graph->nodes.size());
  std::vector<std::size_t> pending;
  for (cudaGraphNode_t node : capture.streams.front()->last_nodes) pending.push_back(graph->at(node).index);
  while (!pending.empty()) {
    const Node& node = graph->nodes[pending.back()];
    pending.pop_back();
    if (!is_awaited[node.index])
      pending.insert(pending.end(), node.predecessors.begin(), node.predecessors.end());
    is_awaited[node.index] = true;
  }
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return std::ranges::all_of(
        stream->last_nodes, [&](cudaGraphNode_t node) -> bool { return is_awaited[graph->at(node).index]; });
  });
}

cudaError_t status_at_end(const Capture& capture) {
  if (capture.mode != cudaStreamCaptureModeRelaxed && capture.thread != std::this_thread::get_id())
    return cudaErrorStreamCaptureWrongThread;
  if (capture.is_invalidated) return cudaErrorStreamCaptureInvalidated;
  return is_joined(capture) ? cudaSuccess : cudaErrorStreamCaptureUnjoined;
}

cudaStreamCaptureStatus status_of(const Stream& stream) {
  require(stream.kind != Stream::Kind::legacy || find_capture_in(*stream.context, true) == nullptr,
          cudaErrorStreamCaptureImplicit);
  if (!stream.capture) return cudaStreamCaptureStatusNone;
  return stream.capture->is_invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

}  // namespace

void capture_node(Stream& stream, Node node) {
  require(!stream.capture->is_invalidated, cudaErrorStreamCaptureInvalidated);
  stream.last_nodes = {find_graph(stream.capture->graph)->add(std::move(node), stream.last_nodes)};
}

void join_capture(const std::shared_ptr<Stream>& stream, const std::shared_ptr<Capture>& capture,
                  const std::vector<cudaGraphNode_t>& nodes) {
  require(!capture->streams.empty(), cudaErrorInvalidValue);
  require(!capture->is_invalidated, cudaErrorStreamCaptureInvalidated);
  if (stream->kind == Stream::Kind::legacy) refuse_and_invalidate(*capture, cudaErrorStreamCaptureImplicit);
  if (!stream->capture) {
    stream->capture = capture;
    capture->streams.push_back(stream);
  }
  if (stream->capture != capture) refuse_and_invalidate(*stream->capture, cudaErrorStreamCaptureMerge);
  for (cudaGraphNode_t node : nodes) {
    if (std::ranges::count(stream->last_nodes, node) == 0) stream->last_nodes.push_back(node);
  }
}

void refuse_and_invalidate(Capture& capture, cudaError_t status) {
  capture.is_invalidated = true;
  throw Refusal{status};
}

void refuse_if_capturing(const Stream& stream) {
  if (stream.capture) refuse_and_invalidate(*stream.capture, cudaErrorStreamCaptureUnsupported);
}

void refuse_during_captures_of(const Context& context) {
  if (Capture* capture = find_capture_in(context, false))
    refuse_and_invalidate(*capture, cudaErrorStreamCaptureUnsupported);
}

void refuse_legacy_stream_during_captures(const Context& context) {
  if (Capture* capture = find_capture_in(context, true))
    refuse_and_invalidate(*capture, cudaErrorStreamCaptureImplicit);
}

void refuse_if_unsafe_for_captures() {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return;
  for (const auto& capture : open_captures) {
    const bool bars_this_thread =
        capture->thread == std::this_thread::get_id()
            ? capture->mode != cudaStreamCaptureModeRelaxed
            : capture->mode == cudaStreamCaptureModeGlobal && thread_mode == cudaStreamCaptureModeGlobal;
    if (bars_this_thread) refuse_and_invalidate(*capture, cudaErrorStreamCaptureUnsupported);
  }
}

}  // namespace virtual_gpus

using namespace virtual_gpus;

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return runtime_call([&] {
    static unsigned long long last_id = 0;
    const auto stream = find_stream(handle);
    require(stream->kind != Stream::Kind::legacy, cudaErrorStreamCaptureUnsupported);
    require(!stream->capture, cudaErrorIllegalState);
    stream->capture = std::make_shared<Capture>(
        Capture{++last_id, create_graph(), mode, std::this_thread::get_id(), {stream}});
    open_captures.push_back(stream->capture);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return runtime_call([&] {
    *graph = nullptr;
    const auto stream = find_stream(handle);
    const auto capture = stream->capture;
    require(capture != nullptr, cudaErrorIllegalState);
    if (stream != capture->streams.front()) refuse_and_invalidate(*capture, cudaErrorStreamCaptureUnmatched);
    const cudaError_t status = status_at_end(*capture);
    for (const auto& member : std::exchange(capture->streams, {})) {
      member->capture = nullptr;
      member->last_nodes.clear();
    }
    std::erase(open_captures, capture);
    if (status != cudaSuccess) destroy_graph(capture->graph);
    require(status == cudaSuccess, status);
    *graph = capture->graph;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return runtime_call([&] { *status = status_of(*find_stream(stream)); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return driver_call([&] { *status = static_cast<CUstreamCaptureStatus>(status_of(*find_stream(stream))); });
}

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                                              CUgraph* graph, const CUgraphNode** nodes, std::size_t* count) {
  return driver_call([&] {
    const auto stream = find_stream(handle);
    *status = static_cast<CUstreamCaptureStatus>(status_of(*stream));
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
    if (id != nullptr) *id = stream->capture->id;
    if (graph != nullptr) *graph = stream->capture->graph;
    if (nodes != nullptr) *nodes = stream->last_nodes.data();
    if (count != nullptr) *count = stream->last_nodes.size();
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  *mode =
      static_cast<CUstreamCaptureMode>(std::exchange(thread_mode, static_cast<cudaStreamCaptureMode>(*mode)));
  return CUDA_SUCCESS;
}
