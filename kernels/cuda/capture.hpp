// Support for calls that the caller captures into CUDA graphs.
#pragma once

#include <memory>

#include "kernels/device/part.hpp"

namespace hyfft::cuda {

/// The result has already expired if the stream is not capturing. Otherwise it expires when the graph that is
/// being captured, its copies and its executables have been destroyed, and their last launch has ended.
/// Tracking that costs each launch of the graph nearly 2 us, however often it is asked for.
std::weak_ptr<void> graph_lifetime(Stream stream);

/// Whether a blocking stream of the current context is capturing. Any use of stream 0 would invalidate that.
bool is_stream_0_barred();

std::unique_ptr<CallersGraphs> make_callers_graphs(bool has_barriers);

}  // namespace hyfft::cuda
