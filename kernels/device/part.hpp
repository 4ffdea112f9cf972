// The interface that both back ends implement, CUDA and the host: parts, with their queues, events, memory
// and kernels.
#pragma once

#include <hyfft/types.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/device/kernel.hpp"
#include "kernels/device/owned.hpp"
#include "kernels/device/shape.hpp"
#include "kernels/device/shared_pages.hpp"
#include "kernels/device/step.hpp"

namespace hyfft {

namespace pme {
class CellWriter;
}
namespace barrier {
struct Barrier;
}

/// A point in a queue. One that was never recorded counts as reached. Any thread may ask about it.
class Event : public Owned {
 public:
  [[nodiscard]] virtual bool is_reached() const = 0;
  virtual void wait() const = 0;
  /// The same for a destructor, which may run while a stream is capturing a graph, and must not spoil that.
  virtual void wait_in_destructor() const { wait(); }
  /// Both events are timed, reached and of one part.
  [[nodiscard]] virtual double seconds_since(const Event& earlier) const = 0;
};

/// Work that runs in order, some time after it is enqueued: a CUDA stream, or the host's imitation of one.
class Queue : public Owned {
 public:
  /// `operands` must stay unchanged until the queue is synchronised, if the part is the host's.
  void launch(Kernel& kernel, const Operands& operands);
  void record(Event& event);
  /// Waits for what `event`, of any part, stands for now. Recording it again later changes nothing.
  void wait(const Event& event);
  void synchronize();
  /// Used after a failure, when what the queue waits for may never come. Once it returns, none of the queue's
  /// work runs any more.
  virtual void cancel() { synchronize(); }
  /// Makes room for that many launches, records and waits, so that enqueuing them allocates nothing.
  virtual void reserve(std::size_t /*operations*/) {}

  /// For a library that enqueues work by itself. The host's queues have none.
  [[nodiscard]] virtual Stream stream() const { return nullptr; }
  /// Whether the two are one stream of one GPU, as those of two parts may be.
  [[nodiscard]] virtual bool shares_stream_with(const Queue& /*other*/) const { return false; }

  /// From now on, this queue is the caller's stream.
  virtual void follow(Stream stream) = 0;
  [[nodiscard]] virtual bool is_capturing() const = 0;
  /// Whether the stream that it follows would be another one on another thread.
  [[nodiscard]] virtual bool is_tied_to_thread() const { return false; }

 private:
  virtual void do_launch(Kernel& kernel, const Operands& operands) = 0;
  virtual void do_record(Event& event) = 0;
  virtual void do_wait(const Event& event) = 0;
  virtual void do_synchronize() = 0;
};

/// The caller's CUDA graphs that have captured calls of one plan. Calls that share the plan's memory must not
/// overlap, whether they lie on two branches of a graph, in two graphs, or one of them in none.
class CallersGraphs : public Owned {
 public:
  /// These two enclose each call on a capturing queue, which then follows the earlier calls of its graph.
  /// `end` is the event that the plan's uncaptured calls wait for and record. If it is given, each replay of
  /// the graph does so too.
  virtual void begin_call(Queue& queue, Event* end) = 0;
  virtual void end_call(Queue& queue, Event* end) = 0;

  /// Whether the graph that `queue` is capturing already has a call.
  [[nodiscard]] virtual bool has_call_in(const Queue& queue) const = 0;
  [[nodiscard]] virtual bool are_in_one_capture(const Queue& a, const Queue& b) const = 0;
};

/// Turns work for the queues of all of a rank's parts into one graph, which is cheap to launch again.
class GraphBuilder : public Owned {
 public:
  /// A queue of the current part whose launches become nodes, and whose waits become edges. It throws at a
  /// kernel that cannot be a node. It must not outlive the builder.
  [[nodiscard]] virtual std::unique_ptr<Queue> make_queue() = 0;
  /// The graph, as a kernel with no operands. Null if it has only one node, since that is quicker to launch.
  [[nodiscard]] virtual std::unique_ptr<Kernel> finish() const = 0;
};

/// Memory that is freed with the object.
class Allocation : public Owned {
 public:
  [[nodiscard]] Address address() const { return {pointer(), &owner(), true}; }

 private:
  [[nodiscard]] virtual std::byte* pointer() const = 0;
};

enum class Memory {
  device,
  comm_buffer,  ///< on the device, for MPI or another process to use
  pinned,
};

/// Thrown when a part opens memory of a GPU to which its own has no peer access.
class NoPeerAccess : public Error {
 public:
  using Error::Error;
};

/// One logical device. Two parts on one GPU are as separate as two GPUs. Everything that a part makes is made
/// and used inside its `Scope`, and is destroyed before it.
class Part {
 public:
  /// Makes a part this thread's current one, then restores whatever was current, the caller's GPU included.
  class Scope {
   public:
    explicit Scope(const Part& part);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Part& part_;
    const Part* outer_part_;
    void* outer_context_;
  };

  /// Names a stretch of this thread's time for profilers.
  class Range {
   public:
    Range(const Part& part, const char* name) : part_(part) { part.begin_range(name); }
    Range(const Range&) = delete;
    Range& operator=(const Range&) = delete;
    ~Range() { part_.end_range(); }

   private:
    const Part& part_;
  };

  Part(Device device, int number) : device_(device), number_(number) {}
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  virtual ~Part() = default;

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] int number() const { return number_; }
  /// Names its physical device alike in all processes of the node. The host's is empty.
  [[nodiscard]] virtual std::string pci_address() const { return {}; }

  /// Lets this part's kernels touch the communication buffers of `peer`. False if the hardware cannot.
  bool connect(const Part& peer);
  [[nodiscard]] bool is_connected(const Part& peer) const;

  /// Throws, with the bytes needed and the bytes free, if they do not fit. With an IPC handle, other
  /// processes of the node can open a communication buffer.
  [[nodiscard]] std::unique_ptr<Allocation> allocate(Index bytes, Memory memory,
                                                     IpcHandle* ipc_handle = nullptr) const;
  /// Device memory of another process, as this part's kernels see it. It must go before its owner frees it.
  [[nodiscard]] virtual std::unique_ptr<Allocation> open_memory(const IpcHandle& ipc_handle) const = 0;
  /// Pins host memory, so that the kernels of all of this rank's parts can touch it while the result lives.
  [[nodiscard]] virtual std::unique_ptr<Allocation> map_host_memory(std::span<std::byte> memory) const = 0;
  void require_room(Index bytes, Memory memory) const;
  [[nodiscard]] virtual Index free_bytes(Memory memory) const = 0;
  /// Throws as `allocate` does if the caller could not have arrays of that size here even on an idle machine.
  void require_capacity(Index bytes) const;

  /// Whether a caller's pointer can be memory of this part.
  [[nodiscard]] virtual bool can_hold(const void* pointer) const = 0;
  /// Whether work on a caller's stream would be ordered with the caller's own work on it. Call it outside any
  /// `Scope`.
  [[nodiscard]] virtual bool can_follow(Stream /*stream*/) const { return true; }

  /// A queue of its own, whose work goes ahead of the caller's where both are ready.
  [[nodiscard]] virtual std::unique_ptr<Queue> make_queue() const = 0;
  /// A queue that stands for the caller's stream: stream 0 until it is told to follow another.
  [[nodiscard]] virtual std::unique_ptr<Queue> make_callers_queue() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Event> make_event(bool timed) const = 0;
  /// Both are null on the host, which has no graphs. `has_barriers` says that the plan's calls wait for other
  /// ranks.
  [[nodiscard]] virtual std::unique_ptr<CallersGraphs> make_callers_graphs(bool /*has_barriers*/) const {
    return nullptr;
  }
  [[nodiscard]] virtual std::unique_ptr<GraphBuilder> make_graph_builder() const { return nullptr; }

  /// A kernel with no operands, which holds up its queue until the barrier is over.
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_barrier(const barrier::Barrier& barrier) const = 0;
  /// Whether other processes can run their kernels on this GPU beside those of this one.
  [[nodiscard]] virtual bool is_under_mps() const { return false; }

  [[nodiscard]] virtual std::unique_ptr<Kernel> make_copy(const CopyShape& shape) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_add(const AddShape& shape) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_pre_post_process(
      const PrePostProcessShape& shape) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_twiddle(const TwiddleShape& shape) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_multiply(const MultiplyShape& shape) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_solve(const SolveShape& shape) const = 0;
  [[nodiscard]] virtual std::unique_ptr<pme::CellWriter> make_cell_writer() const = 0;
  /// Sorts the atoms into their bins, and stores the whole array of their charges.
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_spread(const MeshShape& shape) const = 0;
  /// Loads the array of potentials, and gives the forces on the atoms that are in the bins.
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_gather(const MeshShape& shape) const = 0;
  /// One call of the device's FFT library. A complex-to-real one may overwrite its input.
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_transform(const TransformShape& shape) const = 0;
  /// hyfft's own kernel for all of a step, or null if there is none or `choice` is against it.
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_own(const StepShape& /*shape*/,
                                                         const KernelChoice& /*choice*/) const {
    return nullptr;
  }
  /// Says that `make_own` is about to be asked for this, so that slow preparations can run in parallel.
  virtual void anticipate(const StepShape& /*shape*/, const KernelChoice& /*choice*/) const {}
  /// Moves contiguous bytes from its load to its store. Given no load, it stores zeros.
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_transfer(Index bytes) const = 0;
  /// Moves several rows, the first of them from its first load to its first store.
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_strided_transfer(const TransferShape& shape) const = 0;
  /// Stores one double: the sum of |a|^2 over `box` if it has one load, of |a - b|^2 if it has two.
  /// The store strides of `box` are those of b.
  [[nodiscard]] virtual std::unique_ptr<Kernel> make_square_sum(Element element, const Nest& box) const = 0;

  /// Whether one thread should enqueue the work of both parts, because two would only contend with each
  /// other.
  [[nodiscard]] virtual bool shares_thread_with(const Part& other) const = 0;
  /// Lends the calling thread to queues that have none. A loop that polls events must call it. Returns
  /// whether a kernel ran.
  [[nodiscard]] virtual bool advance() const { return false; }

  /// The host's kernels put off making their large tables, so that a dry run takes no memory. This estimates
  /// the bytes of the tables that are not made yet.
  [[nodiscard]] virtual Index deferred_table_bytes() const { return 0; }
  /// Without this, each kernel makes its own when it first runs.
  virtual void make_deferred_tables() const {}

 private:
  virtual void begin_range(const char* /*name*/) const {}
  virtual void end_range() const {}
  /// Makes the device current and returns what `leave` needs to undo that.
  [[nodiscard]] virtual void* enter() const { return nullptr; }
  virtual void leave(void* /*outer_context*/) const noexcept {}
  [[nodiscard]] virtual Index capacity_bytes() const = 0;
  [[nodiscard]] virtual bool enable_access(const Part& peer) const = 0;
  /// Null if there is not enough memory.
  [[nodiscard]] virtual std::unique_ptr<Allocation> try_allocate(Index bytes, Memory memory,
                                                                 IpcHandle* ipc_handle) const = 0;

  Device device_;
  int number_;
  std::vector<const Part*> peers_;
};

using Parts = std::vector<std::unique_ptr<Part>>;

/// For tests. In plans made from now on, parts on one GPU have a launch thread each, as separate GPUs do.
inline bool uses_thread_per_part = false;

/// Launches a kernel of the current part on stream 0, with scratch of its own, and waits for it.
void run_once(Kernel& kernel, Operands operands);
/// The same on a stream of its own, for memory that the caller never touches. It leaves a capture intact.
void run_privately(Kernel& kernel, Operands operands);

}  // namespace hyfft
