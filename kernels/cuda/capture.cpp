#include "kernels/cuda/capture.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "kernels/cuda/cuda_queue.hpp"

namespace hyfft::cuda {
namespace {

constexpr const char* capturing = "joining the caller's graph capture";

// CUDA 13's headers give the next three functions' names to variants that older drivers lack.
using GetCaptureInfo = CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**,
                                std::size_t*);
using ChangeEdges = CUresult(CUgraph, const CUgraphNode*, const CUgraphNode*, std::size_t);

CUresult get_capture_info(Stream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                          const CUgraphNode** nodes, std::size_t* count) {
  static auto* const get_info = driver().find<GetCaptureInfo>("cuStreamGetCaptureInfo_v2");
  return get_info(stream, status, id, graph, nodes, count);
}

struct CaptureInfo {
  cuuint64_t id = 0;
  CUgraph graph = nullptr;  ///< null if the stream is not capturing
};

CaptureInfo look_at_capture(Stream stream) {
  CaptureInfo info;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  get_capture_info(stream, &status, &info.id, &info.graph, nullptr,
                   nullptr);  // a bad stream is not capturing
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? info : CaptureInfo{};
}

/// The nodes that the next one will follow. None are listed if the caller has asked for special edges.
std::span<const CUgraphNode> last_nodes_of(Stream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUgraphNode* nodes = nullptr;
  std::size_t count = 0;
  if (get_capture_info(stream, &status, nullptr, nullptr, &nodes, &count) != CUDA_SUCCESS) return {};
  return {nodes, count};
}

// The graph owns the only strong reference. CUDA drops it on a thread that may not call CUDA.
std::weak_ptr<void> lifetime_of(CUgraph graph) {
  using Owner = std::shared_ptr<int>;
  auto owner = std::make_unique<Owner>(std::make_shared<int>());
  const std::weak_ptr<void> lifetime = *owner;
  const auto release = [](void* held) { delete static_cast<Owner*>(held); };
  CUuserObject object = nullptr;
  check(HYFFT_DRIVER(cuUserObjectCreate)(&object, owner.get(), release, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
        capturing);
  std::ignore = owner.release();
  const CUresult status = HYFFT_DRIVER(cuGraphRetainUserObject)(graph, object, 1, 0);
  HYFFT_DRIVER(cuUserObjectRelease)(object, 1);
  check(status, capturing);
  return lifetime;
}

/// CUDA does not say when a capture ends, so the latest are remembered.
constexpr std::size_t most_open_captures = 64;

/// The calls of one plan in one capture.
struct Capture {
  explicit Capture(cuuint64_t capture_id) : id(capture_id) {}

  /// Makes the queue's next node follow the last of these calls.
  void precede(Queue& queue) const {
    // A needless wait would keep the next kernel from starting early.
    if (!last_nodes.empty() && std::ranges::equal(last_nodes_of(queue.stream()), last_nodes)) return;
    queue.wait(last_call);
  }

  cuuint64_t id;
  CudaEvent last_call{cudaEventDisableTiming};  ///< recorded in the capture, so waiting for it adds an edge
  std::vector<CUgraphNode> last_nodes;          ///< of that call
  CUgraphNode record_node = nullptr;
};

/// A graph may run its branches one after another, in any order. Two ranks that took calls with barriers in
/// different orders would wait for each other, so in one graph such calls follow each other, whatever their
/// plans.
class CallsWithBarriers {
 public:
  static CallsWithBarriers& get() {
    static CallsWithBarriers& calls = *new CallsWithBarriers;  // other threads may use it to the very end
    return calls;
  }

  void precede(Queue& queue, cuuint64_t id) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [its_id, latest] : latest_) {
      if (const std::shared_ptr capture = its_id == id ? latest.lock() : nullptr) capture->precede(queue);
    }
  }

  void add(const std::shared_ptr<Capture>& capture) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(latest_, [&](const auto& entry) { return entry.first == capture->id; });
    if (latest_.size() == most_open_captures) latest_.pop_front();
    latest_.emplace_back(capture->id, capture);
  }

 private:
  std::mutex mutex_;
  std::deque<std::pair<cuuint64_t, std::weak_ptr<Capture>>> latest_;  // for each capture
};

/// However many calls a graph has, it gets one node that waits for the plan's event, before the first call,
/// and one that records it, after the last. No other node depends on the latter, and at the ends of a graph
/// the two cost the GPU nothing.
class CudaCallersGraphs final : public CallersGraphs {
 public:
  explicit CudaCallersGraphs(bool has_barriers) : has_barriers_(has_barriers) {}

  void begin_call(Queue& queue, Event* end) override {
    const cuuint64_t id = look_at_capture(queue.stream()).id;
    if (has_barriers_) CallsWithBarriers::get().precede(queue, id);
    if (const std::shared_ptr capture = find(id)) {
      if (!has_barriers_) capture->precede(queue);
      return;
    }
    if (captures_.size() == most_open_captures) captures_.pop_front();
    captures_.push_back(std::make_shared<Capture>(id));
    if (end != nullptr)
      check(cudaStreamWaitEvent(queue.stream(), handle_of(*end), cudaEventWaitExternal), capturing);
  }

  void end_call(Queue& queue, Event* end) override {
    const CaptureInfo info = look_at_capture(queue.stream());
    const std::shared_ptr capture = find(info.id);
    if (!capture) fail("the capture of a CUDA graph was invalidated during the call");
    const std::span<const CUgraphNode> last_nodes = last_nodes_of(queue.stream());
    if (end != nullptr) move_record_node(*capture, info.graph, last_nodes, handle_of(*end));
    capture->last_nodes.assign(last_nodes.begin(), last_nodes.end());
    queue.record(capture->last_call);
    if (has_barriers_) CallsWithBarriers::get().add(capture);
  }

  [[nodiscard]] bool has_call_in(const Queue& queue) const override {
    return find(look_at_capture(queue.stream()).id) != nullptr;
  }

  [[nodiscard]] bool are_in_one_capture(const Queue& a, const Queue& b) const override {
    return look_at_capture(a.stream()).id == look_at_capture(b.stream()).id;
  }

 private:
  static cudaEvent_t handle_of(const Event& event) { return static_cast<const CudaEvent&>(event).handle(); }

  static void move_record_node(Capture& capture, CUgraph graph, std::span<const CUgraphNode> after,
                               cudaEvent_t end) {
    static auto* const add_edges = driver().find<ChangeEdges>("cuGraphAddDependencies");
    static auto* const remove_edges = driver().find<ChangeEdges>("cuGraphRemoveDependencies");
    if (capture.record_node == nullptr)
      check(cudaGraphAddEventRecordNode(&capture.record_node, graph, nullptr, 0, end), capturing);
    for (CUgraphNode node : capture.last_nodes)
      check(remove_edges(graph, &node, &capture.record_node, 1), capturing);
    for (CUgraphNode node : after) check(add_edges(graph, &node, &capture.record_node, 1), capturing);
  }

  [[nodiscard]] std::shared_ptr<Capture> find(cuuint64_t id) const {
    const auto found = std::ranges::find(captures_, id, &Capture::id);
    return found == captures_.end() ? nullptr : *found;
  }

  bool has_barriers_;
  std::deque<std::shared_ptr<Capture>> captures_;
};

}  // namespace

std::weak_ptr<void> graph_lifetime(Stream stream) {
  if (stream == nullptr || stream == cudaStreamLegacy) return {};  // it never captures
  const CaptureInfo capture = look_at_capture(stream);
  if (capture.graph == nullptr) return {};

  struct Watched {
    std::mutex mutex;
    std::map<cuuint64_t, std::weak_ptr<void>> by_capture;
  };
  static Watched& watched = *new Watched;  // other threads may use it to the very end
  const std::scoped_lock lock(watched.mutex);
  std::erase_if(watched.by_capture, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<void>& lifetime = watched.by_capture[capture.id];
  if (lifetime.expired()) lifetime = lifetime_of(capture.graph);
  return lifetime;
}

bool is_stream_0_barred() {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return HYFFT_DRIVER(cuStreamIsCapturing)(nullptr, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

std::unique_ptr<CallersGraphs> make_callers_graphs(bool has_barriers) {
  return std::make_unique<CudaCallersGraphs>(has_barriers);
}

}  // namespace hyfft::cuda
