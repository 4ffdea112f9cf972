// Stream captures, and the calls that they forbid. A forbidden call invalidates the capture.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <thread>
#include <vector>

#include "tests/virtual_gpus/graphs.hpp"
#include "tests/virtual_gpus/streams.hpp"

namespace virtual_gpus {

struct Capture {
  unsigned long long id;
  cudaGraph_t graph;
  cudaStreamCaptureMode mode;
  std::thread::id thread;
  std::vector<std::shared_ptr<Stream>>
      streams;  ///< the one on which it began comes first; none once it has ended
  bool is_invalidated = false;
};

void capture_node(Stream& stream, Node node);

/// What the stream captures next follows `nodes` too. A stream that was not capturing is forked off.
void join_capture(const std::shared_ptr<Stream>& stream, const std::shared_ptr<Capture>& capture,
                  const std::vector<cudaGraphNode_t>& nodes);

[[noreturn]] void refuse_and_invalidate(Capture& capture, cudaError_t status);
void refuse_if_capturing(const Stream& stream);
void refuse_during_captures_of(const Context& context);
void refuse_legacy_stream_during_captures(const Context& context);
/// For calls that allocate, free or wait, which only the relaxed mode allows.
void refuse_if_unsafe_for_captures();

}  // namespace virtual_gpus
