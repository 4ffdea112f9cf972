// The NCCL transport, which is ordered on streams. Each exchange round is one group of ncclSend and ncclRecv
// calls. Every part is a rank of the NCCL communicator.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "comm/transport/nccl_watchdog.hpp"
#include "comm/transport/transport.hpp"

namespace hyfft {

/// Collective. Throws on all ranks unless each has the library, and each part has a GPU to itself.
void require_nccl(const Communicator& communicator, const std::vector<Device>& devices);

/// Each span of queues has one for each part. No function but `connect` waits, and none uses MPI until
/// something has gone wrong.
class NcclTransport {
 public:
  using Queues = std::span<Queue* const>;

  /// `timeout` is that of the plan's calls. Until they begin, the communicator has the context's.
  NcclTransport(const Communicator& communicator, const Parts& parts, std::vector<MessageGroup> rounds,
                double timeout);
  NcclTransport(const NcclTransport&) = delete;
  NcclTransport& operator=(const NcclTransport&) = delete;
  ~NcclTransport();

  /// Collective, and called first. It overwrites the receive buffers. `buffers` has all of each part's
  /// communication buffers, which are filled with NaN after a round that was aborted.
  void connect(Queues queues, std::span<const std::span<std::byte>> buffers);

  /// Begins a call, which must be of the same kind on all ranks. Rounds have no tags, so those of a forward
  /// and of a backward call could be mistaken for each other. An allreduce of the kind therefore comes first.
  void begin(int kind, Queues queues);
  /// All ranks enqueue the same rounds in the same order.
  void enqueue(int round, Queues queues);

  /// Throws if NCCL has failed, or if another rank has failed, is in another call or is later than the
  /// timeout.
  void require_no_failure() const;
  /// Takes the place of a call, and so ends the other ranks' wait for it. The calls before it still run.
  void refuse(Queues queues) noexcept;
  /// After any other failure, ends NCCL's kernels.
  void give_up() noexcept;

 private:
  struct PartEndpoint {
    Nccl::Handle handle = nullptr;
    std::unique_ptr<Allocation> pinned;
    NcclStatus* status = nullptr;
    std::unique_ptr<Kernel> barrier;  // see `NcclStatus::stamp`; it also fills the buffers with NaN
  };

  void prepare(const Part& part, std::span<std::byte> buffers);
  void init_communicators();
  /// Makes the calls of `post` as one group.
  template <class Post>
  void enqueue_group(Queues queues, const char* doing, const Post& post);
  void launch_barriers(Queues queues);
  [[nodiscard]] bool is_in_a_graph();

  const Nccl& nccl_ = Nccl::get();
  const Communicator& communicator_;
  const Parts& parts_;
  std::vector<MessageGroup> rounds_;
  double timeout_;
  std::vector<PartEndpoint> endpoints_;      // by part
  std::optional<NcclWatchdog> watchdog_;     // once connected, if there are parts
  std::vector<std::weak_ptr<void>> graphs_;  // the lifetimes of those that have captured a call
  bool has_refused_ = false;
};

}  // namespace hyfft
