// Streams. Each is the last task that was enqueued on it, or the last nodes that were captured.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <vector>

#include "tests/virtual_gpus/scheduler.hpp"

namespace virtual_gpus {

struct Capture;

struct Stream {
  /// The work of a blocking stream is ordered with that of its context's legacy stream.
  enum class Kind { legacy, blocking, non_blocking };

  Context* context;
  Kind kind;
  TaskPointer last{};
  std::shared_ptr<Capture> capture{};  ///< null unless it is capturing
  std::vector<cudaGraphNode_t> last_nodes{};
};

/// The default streams are those of the current context.
std::shared_ptr<Stream> find_stream(cudaStream_t handle);

/// The stream of a kernel launch, which must be of the current context.
std::shared_ptr<Stream> find_stream_for_launch(cudaStream_t handle);

/// Submits the operation, or adds it to the stream's capture.
void enqueue(Stream& stream, Operation operation, const TaskPointer& also_after = nullptr);

}  // namespace virtual_gpus
